/* SPDX-License-Identifier: MIT */
/*
 * libmea: kernel channels for C and C++.
 *
 * Errors. A function returns -errno and keeps no state. One that makes an
 * endpoint returns it by value, with -errno in its @fd, as open(2) would.
 * mea_channel.h lists the errors of each operation. A signal handler without
 * SA_RESTART makes a waiting call fail with -EINTR, having moved nothing.
 *
 * Descriptors. @fd is the caller's: give it to an event loop, pass it on, and
 * close(2) it to end the endpoint. Every new one is close-on-exec. Where a
 * function that makes one has @flags, they may include MEA_FD_NONBLOCK.
 *
 * Functions that take one of the kernel's growable structures are inline, so
 * that a program keeps the size that it was compiled with. The structures that
 * are defined here never change their size.
 */
#ifndef MEA_H
#define MEA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#include <mea_channel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library's version, such as "1.2.3" */
const char *mea_version(void);

/* ioctl(2), returning -errno */
int mea_ioctl(int fd, unsigned long request, void *arg);

/* Types */

/* The ends of a channel whose kind is known only at run time */
struct mea_any_sender { int fd; };
struct mea_any_receiver { int fd; };

/* A named channel, without being either end */
struct mea_handle { int fd; };

/*
 * Ends whose policy is known. Each has the same descriptor as @fd and as @any,
 * which is for the functions that suit more than one policy.
 */

/* May wait: bounded and rendezvous queues, broadcast-backpressure, disruptors */
struct mea_sender { union { int fd; struct mea_any_sender any; }; };
/* Never waits: every other kind, and queues with MEA_OPT_DROP_OLDEST */
struct mea_nowait_sender { union { int fd; struct mea_any_sender any; }; };
/* May lag: broadcast-overflow */
struct mea_lossy_receiver { union { int fd; struct mea_any_receiver any; }; };
/* Has to acknowledge: queues with MEA_OPT_ACK */
struct mea_ack_receiver { union { int fd; struct mea_any_receiver any; }; };
/* Does neither */
struct mea_receiver { union { int fd; struct mea_any_receiver any; }; };

/*
 * Check an end's policy and give it the type. These take the end over: an error
 * in it is passed on, and with another policy it is closed and the result is
 * -EPROTOTYPE. So one test covers a whole expression:
 *
 *	struct mea_sender tx = mea_as_sender(mea_open_sender("jobs", 0));
 *
 *	if (tx.fd < 0)
 *		return tx.fd;
 */
struct mea_sender mea_as_sender(struct mea_any_sender tx);
struct mea_nowait_sender mea_as_nowait_sender(struct mea_any_sender tx);
struct mea_receiver mea_as_receiver(struct mea_any_receiver rx);
struct mea_lossy_receiver mea_as_lossy_receiver(struct mea_any_receiver rx);
struct mea_ack_receiver mea_as_ack_receiver(struct mea_any_receiver rx);

/*
 * The same for a sender that a client attached for its reply. -EPERM if its
 * channel has MEA_OPT_CREDENTIALS: it would take the reply, which may repeat the
 * client's text, for the server's own word. mea_reply() checks this itself.
 */
struct mea_nowait_sender mea_as_reply(struct mea_any_sender tx);

/*
 * Adopt an inherited descriptor as it is. -ENOTTY if it is no channel, -EBADF
 * if it is closed, has another role or is an object's, -EACCES or -EPERM if a
 * security policy forbids asking. It is left alone in any case.
 */
struct mea_any_sender mea_sender_from_fd(int fd);
struct mea_any_receiver mea_receiver_from_fd(int fd);
struct mea_handle mea_handle_from_fd(int fd);

/* Deadlines: nanoseconds on CLOCK_MONOTONIC (-ETIMEDOUT), or one of these */

#define MEA_FOREVER	UINT64_C(0)
#define MEA_NO_WAIT	UINT64_C(1)	/* -EAGAIN instead of waiting */

uint64_t mea_deadline_in(uint64_t ns);

/* Kinds and configuration */

/* "mpmc", "broadcast-overflow" and so on; NULL for no kind */
const char *mea_kind_name(unsigned int kind);

/* The kind, or -EINVAL. Ignores case, takes '_' for '-' and "queue" for mpmc. */
int mea_kind_parse(const char *name);

/* A kind has one of the first five. */
#define MEA_TRAIT_ONESHOT	(1U << 0)
#define MEA_TRAIT_QUEUE		(1U << 1)
#define MEA_TRAIT_BROADCAST	(1U << 2)
#define MEA_TRAIT_WATCH		(1U << 3)
#define MEA_TRAIT_DISRUPTOR	(1U << 4)
#define MEA_TRAIT_ONE_SENDER	(1U << 5)	/* at a time */
#define MEA_TRAIT_ONE_RECEIVER	(1U << 6)
#define MEA_TRAIT_NEVER_WAITS	(1U << 7)	/* a send, whatever the configuration */

/* The MEA_TRAIT_* of a kind; 0 for no kind */
unsigned int mea_kind_traits(unsigned int kind);

/* "fixed-size", "ack" and so on for one MEA_OPT_* bit; otherwise NULL */
const char *mea_option_name(uint32_t option);

/* @kind with every default and no option */
struct mea_config mea_config_default(enum mea_kind kind);

/* Whether a send on such a channel can wait */
bool mea_config_waits(const struct mea_config *config);

/* Holds any reason that the next two give */
#define MEA_WHY_SIZE	256

/* How a reason writes the names of fields and options */
enum mea_spelling {
	MEA_SPELL_FIELDS,	/* max_size, drop_oldest */
	MEA_SPELL_FLAGS,	/* --max-size, --drop-oldest */
};

/*
 * Whether @config is wrong on any machine. If so @why gets the reason and the
 * remedy, as in "ack needs a bounded or unbounded queue"; otherwise "".
 */
bool mea_config_invalid(const struct mea_config *config, enum mea_spelling spelling,
			char why[MEA_WHY_SIZE]);

/*
 * The same, for after creation has failed with -EINVAL: it also asks the module
 * about the sizes. If it returns false, something else was wrong, such as the name.
 */
bool mea_config_explain(const struct mea_config *config, enum mea_spelling spelling,
			char why[MEA_WHY_SIZE]);

/* Names */

/* Holds the path of any channel's own node */
#define MEA_PATH_SIZE	96

enum mea_lookup {
	/*
	 * Where the name exists. Root looks among the system names; another
	 * user also among their own, and gets -ENOTUNIQ if both have it.
	 */
	MEA_LOOKUP_EXISTING,
	MEA_LOOKUP_NEW,		/* where the caller would create it */
	MEA_LOOKUP_SYSTEM,	/* /dev/mea/NAME */
	MEA_LOOKUP_USER,	/* /dev/mea/user/EUID/NAME */
	/* As EXISTING; failing that, where the name has outlived its node */
	MEA_LOOKUP_REGISTERED,
};

/*
 * Every @name in this library is a path if it has a '/', else a bare name. This
 * copies a path and expands a bare name. -EINVAL for a bad bare name, -ENOENT,
 * -ENOTUNIQ, -ENAMETOOLONG.
 */
int mea_name_path(const char *name, enum mea_lookup lookup, char *path, size_t size);

/* Creating and removing. -ENODEV means that the module is not loaded. */

/* Opens /dev/mea-channel and returns the descriptor */
int mea_open_device(void);

struct mea_pair {
	struct mea_any_sender tx;	/* has the control right */
	struct mea_any_receiver rx;
};

/* An anonymous channel. @initial is a watch's first value, or NULL and 0. */
int mea_create(const struct mea_config *config, const void *initial, size_t len,
	       unsigned int flags, struct mea_pair *pair);

/* A oneshot, without the device: @via is a sender with MEA_OPT_ATTACHMENTS. */
int mea_create_via(struct mea_any_sender via, const struct mea_config *config,
		   unsigned int flags, struct mea_pair *pair);

/* A node's permissions. A field of -1 keeps its default: 0600, euid, egid. */
struct mea_access {
	int mode;
	uid_t uid;
	gid_t gid;
};

/*
 * A named channel; @access may be NULL. A path has to be /dev/mea/NAME or
 * /dev/mea/user/EUID/NAME: -EPERM for another user's, else -EINVAL.
 */
struct mea_handle mea_create_named(const char *name, const struct mea_config *config,
				   const void *initial, size_t len,
				   const struct mea_access *access);

/*
 * A channel that nobody else can reach yet. Fill it with mea_restore(), and then
 * name it with mea_publish(). -EINVAL also if the module has ABI 1.
 */
struct mea_handle mea_create_draft(const struct mea_config *config);

static inline int mea_restore(struct mea_handle draft, struct mea_restore_args *message)
{
	return mea_ioctl(draft.fd, MEA_IOC_RESTORE, message);
}

/* Names a draft of a channel or an object as mea_create_named() would. */
int mea_publish(int fd, const char *name, const struct mea_access *access);

/* Removes a name, even if its node has been deleted. @flags: MEA_UNLINK_IF_EMPTY */
int mea_unlink(const char *name, unsigned int flags);

/* More endpoints */

/* By name, with MEA_SET_STREAM off. -ENOTTY if the path is no channel. */
struct mea_any_sender mea_open_sender(const char *name, unsigned int flags);
struct mea_any_receiver mea_open_receiver(const char *name, unsigned int flags);
struct mea_handle mea_open_handle(const char *name);

/*
 * A handle for which read permission is enough. It can look, browse and open a
 * receiver, but has no control right. -ENOTTY also if the module has ABI 1.
 */
struct mea_handle mea_open_viewer(const char *name);

/* The sender has the control right, unless @flags has MEA_OPEN_NO_CONTROL. */
struct mea_any_sender mea_handle_sender(struct mea_handle handle, unsigned int flags);
struct mea_any_receiver mea_handle_receiver(struct mea_handle handle, unsigned int flags);

/* Another of the same side. @flags, for a sender: MEA_OPEN_NO_CONTROL */
struct mea_any_sender mea_clone_sender(struct mea_any_sender tx, unsigned int flags);
struct mea_any_receiver mea_clone_receiver(struct mea_any_receiver rx, unsigned int flags);

/* A new receiver of a multicast, from either end. @flags: MEA_OPEN_FROM_OLDEST */
struct mea_any_receiver mea_subscribe(int fd, unsigned int flags);

/*
 * A new receiver of a disruptor that sees a message only after all of these 1 to
 * MEA_MAX_LEADERS have passed it. -ENOLINK from it means that one ended early.
 */
struct mea_any_receiver mea_follow(const struct mea_any_receiver *leaders, unsigned int count,
				   unsigned int flags);

/* No more sends, for good. Needs a handle, or a sender with the control right. */
int mea_shutdown(struct mea_any_sender tx);
int mea_handle_shutdown(struct mea_handle handle);

/*
 * Call before closing the receiver of a queue or a oneshot. Returns how many
 * messages that close would lose, because the channel has no name and no other
 * receiver that stays. @rx can still receive them. See MEA_IOC_LEAVE.
 */
int mea_leave(struct mea_any_receiver rx);

/*
 * New limits for a bounded or unbounded queue or a broadcast; 0 keeps one. @fd is
 * a handle or a sender with the control right, and the caller owns the channel.
 */
int mea_resize(int fd, uint32_t capacity, uint64_t max_bytes);

/*
 * Go on at the message @seq, or with the newest @count. Those that are gone are
 * the lag of the next receive. -ERANGE if @seq is above the channel's next number.
 */
int mea_seek(struct mea_lossy_receiver rx, uint64_t seq);
int mea_seek_last(struct mea_lossy_receiver rx, uint64_t count);

/* Settings of either end */

/* Turns the MEA_SET_* of @settings on or off; returns all that are now on. */
int mea_set(int fd, uint32_t settings, bool on);

/* How long to poll before sleeping; returns the value in force. */
int mea_set_spin(int fd, uint32_t ns);

/* One message */

/* These return 0. */
int mea_send(struct mea_sender tx, const void *data, size_t len, uint64_t deadline);
int mea_post(struct mea_nowait_sender tx, const void *data, size_t len);

/* These return the length, or 0 at EOF. After -EMSGSIZE the message stays. */
ssize_t mea_recv(struct mea_receiver rx, void *buf, size_t size, uint64_t deadline);

/* @lag: how many messages were missed just before this one */
ssize_t mea_recv_lossy(struct mea_lossy_receiver rx, void *buf, size_t size,
		       uint64_t deadline, uint64_t *lag);

/* The message stays in flight until mea_ack() or mea_nack() names @seq. */
ssize_t mea_recv_unacked(struct mea_ack_receiver rx, void *buf, size_t size,
			 uint64_t deadline, uint64_t *seq);

/*
 * mea_ack() for *@seq and then mea_recv_unacked(), in one system call. The first
 * stands even if the second fails, and may be repeated.
 */
ssize_t mea_ack_and_recv(struct mea_ack_receiver rx, void *buf, size_t size,
			 uint64_t deadline, uint64_t *seq);

/* Consumes nothing. On a watch: the current value, seen or not. */
ssize_t mea_peek(struct mea_any_receiver rx, void *buf, size_t size, uint64_t deadline);

/*
 * Settle messages in flight, or hand them back; they return how many. A number
 * that was handed back may already name another thread's delivery.
 */
int mea_ack(struct mea_any_receiver rx, const uint64_t *seqs, unsigned int count);
int mea_nack(struct mea_any_receiver rx, const uint64_t *seqs, unsigned int count);

/*
 * Never waits: makes room as @how says, MEA_SEND_DROP_OLDEST or _DROP_NEWEST.
 * Returns how many messages it evicted; @evicted, unless NULL, gets the first.
 */
int mea_force_send(struct mea_any_sender tx, const void *data, size_t len,
		   unsigned int how, struct mea_msg *evicted);

/*
 * For event loops on a rendezvous. mea_offer() parks a message and returns 0.
 * When the sender polls writable, or to give up, call mea_offer_end(): 1 if the
 * message was taken, as @seq (which may be NULL), or 0 if it is now withdrawn.
 */
int mea_offer(struct mea_any_sender tx, const void *data, size_t len);
int mea_offer_end(struct mea_any_sender tx, uint64_t *seq);

/* The full forms: any kind, batches, credentials and attachments */

/* A message to send, or a buffer to receive into */
static inline struct mea_msg mea_msg_of(const void *data, size_t size)
{
	struct mea_msg msg = {
		(uintptr_t)data, size < UINT32_MAX ? (uint32_t)size : UINT32_MAX, 0, 0, 0
	};

	return msg;
}

/* MEA_IOC_SEND as it is, for its flags and its count of receivers */
static inline int mea_send_full(struct mea_any_sender tx, struct mea_send_args *args)
{
	return mea_ioctl(tx.fd, MEA_IOC_SEND, args);
}

/*
 * Sends up to @count messages, waiting only for the first, and returns how
 * many. @extras is NULL, or holds each one's attachments.
 */
static inline int mea_send_batch(struct mea_any_sender tx, struct mea_msg *msgs,
				 const struct mea_extra *extras, unsigned int count,
				 uint64_t deadline)
{
	struct mea_send_args args;

	memset(&args, 0, sizeof(args));
	args.msgs = (uintptr_t)msgs;
	args.count = count;
	args.flags = deadline == MEA_NO_WAIT ? MEA_SEND_NONBLOCK : 0;
	args.deadline_ns = deadline == MEA_NO_WAIT ? 0 : deadline;
	args.extras = (uintptr_t)extras;
	args.extra_size = extras ? sizeof(*extras) : 0;
	return mea_send_full(tx, &args);
}

/*
 * Receives up to @count messages, waiting only for the first, and returns how
 * many, or 0 at EOF. @extras is NULL, or gets each one's delivery count,
 * time, credentials and attachments. @flags: MEA_RECV_PEEK, MEA_RECV_STOP_AT_LAG
 */
static inline int mea_recv_batch(struct mea_any_receiver rx, struct mea_msg *msgs,
				 struct mea_extra *extras, unsigned int count,
				 unsigned int flags, uint64_t deadline)
{
	struct mea_recv_args args;

	memset(&args, 0, sizeof(args));
	args.msgs = (uintptr_t)msgs;
	args.count = count;
	args.flags = flags | (deadline == MEA_NO_WAIT ? MEA_RECV_NONBLOCK : 0);
	args.deadline_ns = deadline == MEA_NO_WAIT ? 0 : deadline;
	args.extras = (uintptr_t)extras;
	args.extra_size = extras ? sizeof(*extras) : 0;
	return mea_ioctl(rx.fd, MEA_IOC_RECV, &args);
}

/*
 * Copies up to @count messages whose sequence numbers are at least @from, those in
 * flight too, and returns how many; 0 if there is none. It takes nothing, never
 * waits, and opens no attachment. @fd is a handle or a receiver of a bounded or
 * unbounded queue or a broadcast-overflow.
 */
static inline int mea_browse(int fd, uint64_t from, struct mea_msg *msgs,
			     struct mea_extra *extras, unsigned int count)
{
	struct mea_browse_args args;

	memset(&args, 0, sizeof(args));
	args.msgs = (uintptr_t)msgs;
	args.count = count;
	args.from = from;
	args.extras = (uintptr_t)extras;
	args.extra_size = extras ? sizeof(*extras) : 0;
	return mea_ioctl(fd, MEA_IOC_BROWSE, &args);
}

/* Packed batches: each message follows its &struct mea_frame, all in one buffer */

/* What a message of @len bytes takes of such a buffer */
static inline size_t mea_frame_size(size_t len)
{
	return sizeof(struct mea_frame) + ((len + MEA_FRAME_ALIGN - 1) & -(size_t)MEA_FRAME_ALIGN);
}

static inline void *mea_frame_data(struct mea_frame *frame)
{
	return frame + 1;
}

static inline struct mea_frame *mea_frame_next(struct mea_frame *frame)
{
	return (struct mea_frame *)(void *)((char *)frame + mea_frame_size(frame->len));
}

/*
 * These move up to MEA_MAX_BATCH messages, waiting only for the first, and return
 * the bytes of @frames that those take, or 0 at EOF. @count is a smaller limit, or 0.
 */
ssize_t mea_send_packed(struct mea_any_sender tx, const struct mea_frame *frames, size_t size,
			uint64_t deadline);
ssize_t mea_recv_packed(struct mea_any_receiver rx, struct mea_frame *frames, size_t size,
			unsigned int count, uint64_t deadline);

/* Request and reply in bytes alone, over a queue with MEA_OPT_ACK */

/*
 * Sends @request and waits for its answer, in one system call. Returns the answer's
 * length, or 0 as soon as the request has left the queue without one. If its worker
 * dies, the request goes to the next.
 *
 * @deadline is for the whole call; MEA_NO_WAIT is -EINVAL. After -ETIMEDOUT or
 * -EINTR the request may still be served. -EMSGSIZE is also for a longer answer.
 */
ssize_t mea_ask(struct mea_any_sender tx, const void *request, size_t len, void *answer,
		size_t size, uint64_t deadline);

/* In place of mea_ack(). Never waits; returns 1, or 0 if nobody waits for an answer. */
int mea_answer(struct mea_ack_receiver rx, uint64_t seq, const void *data, size_t len);

/* Request and reply with descriptors, over a queue with MEA_OPT_ATTACHMENTS */

/* Attachments. One that could not be received is -errno. */
struct mea_fds {
	unsigned int count;
	int fd[MEA_MAX_FDS];
};

/* Closes each and leaves @fds empty. */
void mea_fds_close(struct mea_fds *fds);

/*
 * Sends @request with a new oneshot sender as its first attachment, and waits
 * for the reply on it. Needs no device. Returns the reply's length, or 0 as
 * soon as none can come because the server dropped the request or died. With
 * MEA_OPT_ACK, a request whose server dies waits for the next server instead.
 *
 * @fds: NULL, or up to MEA_MAX_FDS - 1 more attachments, which stay open
 * @size: also the limit that the server's reply is held to
 * @reply_fds: gets the reply's attachments; with NULL they are closed
 * @deadline: for the whole call; MEA_NO_WAIT is -EINVAL
 *
 * After -ETIMEDOUT or -EINTR the request may still be served. To keep waiting
 * for it, or to wait in an event loop, use mea_call_start().
 */
ssize_t mea_call(struct mea_any_sender tx, const void *request, size_t len,
		 const struct mea_fds *fds, void *reply, size_t size,
		 struct mea_fds *reply_fds, uint64_t deadline);

/* Sends the request and returns the receiver for a reply of up to @size bytes. */
struct mea_receiver mea_call_start(struct mea_any_sender tx, const void *request, size_t len,
				   const struct mea_fds *fds, size_t size, uint64_t deadline);

struct mea_request {
	struct mea_nowait_sender reply;	/* -ENOMSG if nothing was attached */
	struct mea_fds fds;		/* the other attachments; close them */
	pid_t pid;			/* the caller, with MEA_OPT_CREDENTIALS */
	uid_t uid;
	gid_t gid;
	uint32_t deliveries;		/* as in struct mea_extra */
	uint32_t handed_back;
	uint32_t reserved[5];		/* zeroed; for what later options add */
};

/* As mea_recv(). Answer with mea_reply(), or close @request->reply to refuse. */
ssize_t mea_recv_request(struct mea_receiver rx, void *buf, size_t size,
			 uint64_t deadline, struct mea_request *request);

/*
 * The same with MEA_OPT_ACK. Reply first and then mea_ack() @seq, so that a crash
 * between the two costs a second run and not the reply. The caller of a request
 * that is refused learns so only once it is acknowledged.
 */
ssize_t mea_recv_request_unacked(struct mea_ack_receiver rx, void *buf, size_t size,
				 uint64_t deadline, struct mea_request *request, uint64_t *seq);

/*
 * Never waits, and closes @reply whatever happens. @fds may be NULL. -EPIPE if
 * the caller has gone, -EALREADY if an earlier delivery was answered, -EMSGSIZE
 * if the caller has no room for so much, -EPERM as for mea_as_reply().
 */
int mea_reply(struct mea_nowait_sender reply, const void *data, size_t len,
	      const struct mea_fds *fds);

/* Looking, which never joins a channel */

/* @fd is the device, an endpoint or a handle. */
static inline int mea_get_info(int fd, struct mea_info *info)
{
	return mea_ioctl(fd, MEA_IOC_INFO, info);
}

/* @fd is an endpoint or a handle. This clears its EPOLLPRI. */
static inline int mea_get_stat(int fd, struct mea_stat *stat)
{
	return mea_ioctl(fd, MEA_IOC_STAT, stat);
}

int mea_peek_stat_sized(int fd, struct mea_stat *stat, size_t size);
int mea_stat_name_sized(const char *name, struct mea_stat *stat, size_t size);
int mea_stat_fdinfo_sized(pid_t pid, int fd, struct mea_stat *stat, size_t size,
			  char path[MEA_PATH_SIZE]);

/* As mea_get_stat(), but EPOLLPRI stays pending, unless the module has ABI 1. */
static inline int mea_peek_stat(int fd, struct mea_stat *stat)
{
	return mea_peek_stat_sized(fd, stat, sizeof(*stat));
}

/*
 * From sysfs, so it needs no permission on the node, nor the node itself. The
 * fields are read one after another, and those that describe an fd are zero.
 * -ENOTTY if it is no channel.
 */
static inline int mea_stat_name(const char *name, struct mea_stat *stat)
{
	return mea_stat_name_sized(name, stat, sizeof(*stat));
}

/*
 * Another process's descriptor, from /proc/PID/fdinfo. @path, unless NULL, gets
 * the node's path, or "" for an anonymous channel. -ENOTTY if it is no channel.
 */
static inline int mea_stat_fdinfo(pid_t pid, int fd, struct mea_stat *stat,
				  char path[MEA_PATH_SIZE])
{
	return mea_stat_fdinfo_sized(pid, fd, stat, sizeof(*stat), path);
}

#ifdef __cplusplus
}
#endif

#endif /* MEA_H */
