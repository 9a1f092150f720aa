/* SPDX-License-Identifier: MIT */
/*
 * libmea: locks, semaphores, barriers and the other objects.
 *
 * The conventions are those of mea.h: functions return -errno, a new member
 * comes back by value with -errno in its @fd, and close(2) ends it.
 * mea_object.h lists the rights and errors of each operation, and mea_unlink()
 * removes a name.
 *
 * Each kind has its own type and its own functions, which are inline over the
 * mea_object_*() ones. Those take any kind, and are for programs that learn the
 * kind only at run time.
 */
#ifndef MEA_SYNC_H
#define MEA_SYNC_H

#include <mea.h>
#include <mea_object.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * A deadline beside MEA_FOREVER and MEA_NO_WAIT, for event loops. If the call
 * has to wait, it joins the line and returns -EINPROGRESS. When the descriptor
 * polls readable, or to give up, call mea_object_end(). It is only for the calls
 * of this header: to a channel it is a time that has passed.
 */
#define MEA_QUEUE	UINT64_C(2)

/* Any kind */

struct mea_any_object { int fd; };

/* "mutex", "once" and so on; NULL for no kind that can be created */
const char *mea_object_kind_name(unsigned int kind);

/* The kind, or -EINVAL. Ignores case. */
int mea_object_kind_parse(const char *name);

/* @kind with every default. @count is its permits, count, parties or most readers. */
static inline struct mea_object_config mea_object_config_of(enum mea_object_kind kind,
							    uint32_t count)
{
	struct mea_object_config config = { (uint32_t)kind, count, 0, 0, 0, { 0, 0 } };

	return config;
}

/*
 * An anonymous object, or one named as by mea_create_named(); with every right.
 * With MEA_CREATE_DRAFT in @flags, mea_publish() can name it later.
 */
struct mea_any_object mea_object_create(const struct mea_object_config *config,
					unsigned int flags);
struct mea_any_object mea_object_create_named(const char *name,
					      const struct mea_object_config *config,
					      const struct mea_access *access);

/*
 * Opens the node in the mode that gives @rights, a set of MEA_RIGHT_*. With
 * MEA_RIGHT_TAKE_PART alone, that makes a participant of a waitgroup or
 * shutdown. -EPERM if control was asked for and not given, and -ENOTTY if the
 * path is no object, unless opening it fails first, as a channel's can.
 */
struct mea_any_object mea_object_open(const char *name, unsigned int rights, unsigned int flags);

/*
 * Adopts an inherited descriptor as it is. -EBADF if it is closed or a channel's,
 * -ENOTTY if it is any other file; either way it is left alone.
 */
struct mea_any_object mea_object_from_fd(int fd);

/* Another member, without the MEA_RIGHT_* of @drop */
struct mea_any_object mea_object_clone(struct mea_any_object object, unsigned int drop,
				       unsigned int flags);

/*
 * Returns the descriptor if @object is of @kind. Like the mea_as_*() below it
 * takes @object over: an error in it is passed on, and another kind is closed
 * and gives -EPROTOTYPE. So one test covers a whole expression:
 *
 *	struct mea_mutex lock = mea_as_mutex(mea_object_open("db", MEA_RIGHT_TAKE_PART, 0));
 */
int mea_object_expect(struct mea_any_object object, enum mea_object_kind kind);

/* struct mea_semaphore and so on. Each has the same descriptor as @fd and as @any. */
#define MEA_OBJECT_TYPE(type, as, kind)							\
	struct mea_##type { union { int fd; struct mea_any_object any; }; };		\
	static inline struct mea_##type as(struct mea_any_object object)		\
	{										\
		struct mea_##type typed = { { mea_object_expect(object, kind) } };	\
											\
		return typed;								\
	}

MEA_OBJECT_TYPE(semaphore, mea_as_semaphore, MEA_OBJECT_SEMAPHORE)
MEA_OBJECT_TYPE(mutex, mea_as_mutex, MEA_OBJECT_MUTEX)
MEA_OBJECT_TYPE(rwlock, mea_as_rwlock, MEA_OBJECT_RWLOCK)
MEA_OBJECT_TYPE(latch, mea_as_latch, MEA_OBJECT_LATCH)
MEA_OBJECT_TYPE(barrier, mea_as_barrier, MEA_OBJECT_BARRIER)
MEA_OBJECT_TYPE(waitgroup, mea_as_waitgroup, MEA_OBJECT_WAITGROUP)
MEA_OBJECT_TYPE(once, mea_as_once, MEA_OBJECT_ONCE)
MEA_OBJECT_TYPE(singleflight, mea_as_singleflight, MEA_OBJECT_SINGLEFLIGHT)
MEA_OBJECT_TYPE(admission, mea_as_admission, MEA_OBJECT_ADMISSION)
MEA_OBJECT_TYPE(shutdown_object, mea_as_shutdown, MEA_OBJECT_SHUTDOWN)
MEA_OBJECT_TYPE(jobserver, mea_as_jobserver, MEA_OBJECT_JOBSERVER)
MEA_OBJECT_TYPE(cell, mea_as_cell, MEA_OBJECT_CELL)

#undef MEA_OBJECT_TYPE

/* Room for a value; its @len is filled in when one is returned. */
static inline struct mea_buffer mea_buffer_of(void *data, size_t size)
{
	struct mea_buffer buffer = { (uintptr_t)data, mea_msg_of(data, size).size, 0 };

	return buffer;
}

/*
 * Returns what the call that was given MEA_QUEUE would have, or withdraws it and
 * returns -ECANCELED. @value is for once and singleflight, and else may be NULL.
 */
int mea_object_end(struct mea_any_object object, struct mea_buffer *value);

/* An operation that takes a number by value, or nothing and 0: MEA_IOC_RELEASE, say */
int mea_object_do(struct mea_any_object object, unsigned long request, uint32_t number);

/* MEA_IOC_ACQUIRE. @flags: MEA_ACQUIRE_SHARED, MEA_ACQUIRE_CONSUME */
int mea_object_acquire(struct mea_any_object object, uint32_t count, unsigned int flags,
		       uint64_t deadline);

/* @request: MEA_IOC_WAIT or MEA_IOC_WAIT_DONE */
int mea_object_wait(struct mea_any_object object, unsigned long request, uint64_t deadline);

/* @request: MEA_IOC_BEGIN, MEA_IOC_WAIT_VALUE, or MEA_IOC_GET with MEA_FOREVER */
int mea_object_lookup(struct mea_any_object object, unsigned long request, const void *key,
		      size_t key_len, struct mea_buffer *value, uint64_t deadline);

/* MEA_IOC_FINISH and MEA_IOC_FORGET */
int mea_object_finish(struct mea_any_object object, int lead, const void *data, size_t len);
int mea_object_forget(struct mea_any_object object, const void *key, size_t key_len);

/* MEA_IOC_JOIN: a new participant of a waitgroup or shutdown */
struct mea_any_object mea_object_join(struct mea_any_object object, unsigned int flags);

/* Semaphore, admission, jobserver: the number of permits, which needs control */

#define MEA_PERMIT_FUNCTIONS(type)						\
	static inline int type##_add(struct type pool, uint32_t count)		\
	{									\
		return mea_object_do(pool.any, MEA_IOC_ADD, count);		\
	}									\
	static inline int type##_remove(struct type pool, uint32_t count)	\
	{									\
		return mea_object_do(pool.any, MEA_IOC_REMOVE, count);		\
	}									\
	static inline int type##_remove_free(struct type pool, uint32_t count)	\
	{									\
		return mea_object_do(pool.any, MEA_IOC_REMOVE_FREE, count);	\
	}									\
	static inline int type##_set_permits(struct type pool, uint32_t count)	\
	{									\
		return mea_object_do(pool.any, MEA_IOC_SET_PERMITS, count);	\
	}

/* mea_semaphore_add(), _remove(), _remove_free() and _set_permits(), and so on */
MEA_PERMIT_FUNCTIONS(mea_semaphore)
MEA_PERMIT_FUNCTIONS(mea_admission)
MEA_PERMIT_FUNCTIONS(mea_jobserver)

#undef MEA_PERMIT_FUNCTIONS

/* Semaphore */

static inline int mea_semaphore_acquire(struct mea_semaphore sem, uint32_t count,
					uint64_t deadline)
{
	return mea_object_acquire(sem.any, count, 0, deadline);
}

/* Takes no hold, so the permits never return. */
static inline int mea_semaphore_consume(struct mea_semaphore sem, uint32_t count,
					uint64_t deadline)
{
	return mea_object_acquire(sem.any, count, MEA_ACQUIRE_CONSUME, deadline);
}

static inline int mea_semaphore_release(struct mea_semaphore sem, uint32_t count)
{
	return mea_object_do(sem.any, MEA_IOC_RELEASE, count);
}

/* Mutex. Locking returns 0, or MEA_ABANDONED if what it guards may be half changed. */

static inline int mea_mutex_lock(struct mea_mutex mutex, uint64_t deadline)
{
	return mea_object_acquire(mutex.any, 1, 0, deadline);
}

static inline int mea_mutex_unlock(struct mea_mutex mutex)
{
	return mea_object_do(mutex.any, MEA_IOC_RELEASE, 1);
}

/* Unlocks it and has the next holder told MEA_ABANDONED, as when a repair has failed. */
static inline int mea_mutex_abandon(struct mea_mutex mutex)
{
	return mea_object_do(mutex.any, MEA_IOC_ABANDON, 0);
}

#define MEA_TIMED_OUT	2

/*
 * Releases the mutex, waits for @condition, and locks the mutex again, even
 * after the deadline. Returns 0 or more with the mutex held: a set of
 * MEA_ABANDONED and MEA_TIMED_OUT. A signal is a spurious wake-up.
 *
 * After -ENOLCK, which means that it could not be locked again, and after
 * -EINPROGRESS, the mutex is not held. Any other error has changed nothing.
 */
int mea_cond_wait(struct mea_mutex mutex, uint64_t condition, uint64_t deadline);

/* These return how many waiters they chose. */
int mea_cond_notify_one(struct mea_mutex mutex, uint64_t condition);
int mea_cond_notify_all(struct mea_mutex mutex, uint64_t condition);

/* Rwlock. Locking returns 0 or MEA_ABANDONED. */

static inline int mea_rwlock_read(struct mea_rwlock lock, uint64_t deadline)
{
	return mea_object_acquire(lock.any, 1, MEA_ACQUIRE_SHARED, deadline);
}

static inline int mea_rwlock_write(struct mea_rwlock lock, uint64_t deadline)
{
	return mea_object_acquire(lock.any, 1, 0, deadline);
}

static inline int mea_rwlock_downgrade(struct mea_rwlock lock)
{
	return mea_object_do(lock.any, MEA_IOC_DOWNGRADE, 0);
}

static inline int mea_rwlock_unlock(struct mea_rwlock lock)
{
	return mea_object_do(lock.any, MEA_IOC_RELEASE, 1);
}

/* As mea_mutex_abandon(), for the write lock */
static inline int mea_rwlock_abandon(struct mea_rwlock lock)
{
	return mea_object_do(lock.any, MEA_IOC_ABANDON, 0);
}

/* Latch */

/* Returns what is left. */
static inline int mea_latch_count_down(struct mea_latch latch, uint32_t count)
{
	return mea_object_do(latch.any, MEA_IOC_COUNT_DOWN, count);
}

static inline int mea_latch_wait(struct mea_latch latch, uint64_t deadline)
{
	return mea_object_wait(latch.any, MEA_IOC_WAIT, deadline);
}

static inline int mea_latch_reset(struct mea_latch latch)
{
	return mea_object_do(latch.any, MEA_IOC_RESET, 0);
}

/* Barrier */

/* Returns the arrival's index, with MEA_BARRIER_LEADER added for the last. */
static inline int mea_barrier_wait(struct mea_barrier barrier, uint64_t deadline)
{
	return mea_object_wait(barrier.any, MEA_IOC_WAIT, deadline);
}

static inline int mea_barrier_join(struct mea_barrier barrier)
{
	return mea_object_do(barrier.any, MEA_IOC_BARRIER_JOIN, 0);
}

static inline int mea_barrier_leave(struct mea_barrier barrier)
{
	return mea_object_do(barrier.any, MEA_IOC_BARRIER_LEAVE, 0);
}

static inline int mea_barrier_break(struct mea_barrier barrier)
{
	return mea_object_do(barrier.any, MEA_IOC_BARRIER_BREAK, 0);
}

static inline int mea_barrier_reset(struct mea_barrier barrier)
{
	return mea_object_do(barrier.any, MEA_IOC_RESET, 0);
}

/* Waitgroup */

/* A participant, which counts until every copy of its descriptor is closed */
static inline struct mea_waitgroup mea_waitgroup_join(struct mea_waitgroup group,
						      unsigned int flags)
{
	group.any = mea_object_join(group.any, flags);
	return group;
}

static inline int mea_waitgroup_wait(struct mea_waitgroup group, uint64_t deadline)
{
	return mea_object_wait(group.any, MEA_IOC_WAIT, deadline);
}

/* Shutdown */

static inline struct mea_shutdown_object mea_shutdown_join(struct mea_shutdown_object stop,
							   unsigned int flags)
{
	stop.any = mea_object_join(stop.any, flags);
	return stop;
}

static inline int mea_shutdown_signal(struct mea_shutdown_object stop)
{
	return mea_object_do(stop.any, MEA_IOC_SIGNAL, 0);
}

/* For the signal */
static inline int mea_shutdown_wait(struct mea_shutdown_object stop, uint64_t deadline)
{
	return mea_object_wait(stop.any, MEA_IOC_WAIT, deadline);
}

/* For the last participant to go */
static inline int mea_shutdown_wait_done(struct mea_shutdown_object stop, uint64_t deadline)
{
	return mea_object_wait(stop.any, MEA_IOC_WAIT_DONE, deadline);
}

/*
 * Once and singleflight: mea_once_begin(), mea_singleflight_begin() and so on.
 *
 * _begin()	returns 0 with the value, or a positive lead, which the caller has
 *		to give to _finish() with the value, or to _abort()
 * _wait()	returns 0 with the value, and never leads
 * _forget()	returns 1 if the key had a value or a computation, else 0
 */

#define MEA_COMPUTATION_FUNCTIONS(type)								\
	static inline int type##_begin(struct type table, const void *key, size_t key_len,	\
				       struct mea_buffer *value, uint64_t deadline)		\
	{											\
		return mea_object_lookup(table.any, MEA_IOC_BEGIN, key, key_len, value,		\
					 deadline);						\
	}											\
	static inline int type##_wait(struct type table, const void *key, size_t key_len,	\
				      struct mea_buffer *value, uint64_t deadline)		\
	{											\
		return mea_object_lookup(table.any, MEA_IOC_WAIT_VALUE, key, key_len, value,	\
					 deadline);						\
	}											\
	static inline int type##_finish(struct type table, int lead, const void *data,		\
					size_t len)						\
	{											\
		return mea_object_finish(table.any, lead, data, len);				\
	}											\
	static inline int type##_abort(struct type table, int lead)				\
	{											\
		return mea_object_do(table.any, MEA_IOC_ABORT, (uint32_t)lead);			\
	}											\
	static inline int type##_forget(struct type table, const void *key, size_t key_len)	\
	{											\
		return mea_object_forget(table.any, key, key_len);				\
	}

MEA_COMPUTATION_FUNCTIONS(mea_once)
MEA_COMPUTATION_FUNCTIONS(mea_singleflight)

#undef MEA_COMPUTATION_FUNCTIONS

/* Never waits: 0 with the value, or -ENOENT */
static inline int mea_once_get(struct mea_once once, const void *key, size_t key_len,
			       struct mea_buffer *value)
{
	return mea_object_lookup(once.any, MEA_IOC_GET, key, key_len, value, MEA_FOREVER);
}

/* Moves @place to the next key and returns 1, or 0 after the last. See MEA_KEY_FIRST. */
static inline int mea_once_next_key(struct mea_once once, struct mea_next_key_args *place)
{
	return mea_ioctl(once.fd, MEA_IOC_NEXT_KEY, place);
}

/* Admission. A NULL @key stands for the caller's real uid; any other needs control. */

int mea_admission_acquire(struct mea_admission gate, const void *key, size_t key_len,
			  uint64_t deadline);
int mea_admission_release(struct mea_admission gate, const void *key, size_t key_len);

/* Jobserver. MEA_QUEUE is -EINVAL; poll, and then try with MEA_NO_WAIT. */

static inline int mea_jobserver_acquire(struct mea_jobserver server, uint64_t deadline)
{
	return mea_object_acquire(server.any, 1, 0, deadline);
}

static inline int mea_jobserver_release(struct mea_jobserver server)
{
	return mea_object_do(server.any, MEA_IOC_RELEASE, 1);
}

/*
 * Cell. A NULL @data stores no value. Those with @old return 1 if there was a
 * value, and 0 if not. @version, unless NULL, gets the one that the call leaves.
 */

int mea_cell_load(struct mea_cell cell, struct mea_buffer *old, uint64_t *version);
int mea_cell_store(struct mea_cell cell, const void *data, size_t len);
int mea_cell_swap(struct mea_cell cell, const void *data, size_t len, struct mea_buffer *old,
		  uint64_t *version);

/* On a draft: stores, and leaves the cell at @version. */
int mea_cell_restore(struct mea_cell draft, const void *data, size_t len, uint64_t version);

/* Swaps only if the cell is at *@version, and else returns -ESTALE. */
int mea_cell_swap_if(struct mea_cell cell, const void *data, size_t len, struct mea_buffer *old,
		     uint64_t *version);

/* Looking */

/*
 * The totals, and who holds and who waits. @holders and @waiters are NULL, or
 * have room for @max each; @stat says how many of them were filled in.
 */
static inline int mea_object_list(struct mea_any_object object, struct mea_object_stat *stat,
				  struct mea_party *holders, struct mea_party *waiters,
				  uint32_t max)
{
	memset(stat, 0, sizeof(*stat));
	stat->holder_list = (uintptr_t)holders;
	stat->waiter_list = (uintptr_t)waiters;
	stat->nr_holders = holders ? max : 0;
	stat->nr_waiters = waiters ? max : 0;
	return mea_ioctl(object.fd, MEA_IOC_OBJECT_STAT, stat);
}

static inline int mea_object_get_stat(struct mea_any_object object, struct mea_object_stat *stat)
{
	return mea_object_list(object, stat, NULL, NULL, 0);
}

int mea_object_stat_name_sized(const char *name, struct mea_object_stat *stat, size_t size);
int mea_object_stat_fdinfo_sized(pid_t pid, int fd, struct mea_object_stat *stat, size_t size,
				 char path[MEA_PATH_SIZE]);

/* As mea_stat_name(), from sysfs. -ENOTTY if it is no object. */
static inline int mea_object_stat_name(const char *name, struct mea_object_stat *stat)
{
	return mea_object_stat_name_sized(name, stat, sizeof(*stat));
}

/* As mea_stat_fdinfo(), from /proc/PID/fdinfo. -ENOTTY if it is no object. */
static inline int mea_object_stat_fdinfo(pid_t pid, int fd, struct mea_object_stat *stat,
					 char path[MEA_PATH_SIZE])
{
	return mea_object_stat_fdinfo_sized(pid, fd, stat, sizeof(*stat), path);
}

#ifdef __cplusplus
}
#endif

#endif /* MEA_SYNC_H */
