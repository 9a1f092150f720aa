// SPDX-License-Identifier: MIT
/*
 * File: a descriptor that one thread may close while others use it.
 *
 * close(2) does not end a call that is blocked on the descriptor, and frees its
 * number for another file, which a restarted call would then reach. So a thread
 * announces the File that it uses, and closing first gets those threads out:
 *
 *	file_enter()			file_take()
 *	  self.file = file		  file->fd = -EBADF
 *	  read file->fd			  read each thread's file
 *
 * All four are sequentially consistent, so at least one side sees the other.
 */
#include "extension.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

/* It is ignored by default, so one that a thread blocks and takes later does no harm. */
#define WAKE_SIGNAL	SIGURG

/* The wait for a thread to leave doubles from the first to the last: 8 s in all. */
#define FIRST_PAUSE_US	32
#define LAST_PAUSE_US	(1 << 22)
/* After this pause, a thread that has left without taking its signal must have blocked it. */
#define LATE_PAUSE_US	(1 << 18)

struct file {
	PyObject base;
	atomic_int fd;		/* or the -errno that calls fail with */
};

/* A thread that has used a File */
struct user {
	_Atomic(PyObject *) file;
	atomic_bool signalled;	/* WAKE_SIGNAL is on its way to on_wake() */
	bool listed;
	pthread_t thread;
	struct user *next;
};

static __thread struct user self;

/* Guards the list, and the action of WAKE_SIGNAL. Its holder never waits for the GIL. */
static pthread_mutex_t users_lock = PTHREAD_MUTEX_INITIALIZER;
static struct user *users;
static pthread_key_t exit_key;
static int setup_error;
static atomic_bool foreign_signal;

static void lock_users(void)
{
	pthread_mutex_lock(&users_lock);
}

static void unlock_users(void)
{
	pthread_mutex_unlock(&users_lock);
}

static void keep_only_self(void)
{
	self.next = NULL;
	users = self.listed ? &self : NULL;
	unlock_users();
}

static void unlist_self(void *Py_UNUSED(value))
{
	struct user **link = &users;

	lock_users();
	while (*link != &self)
		link = &(*link)->next;
	*link = self.next;
	self.listed = false;
	unlock_users();
}

static int list_self(void)
{
	int err = pthread_setspecific(exit_key, &self);
	sigset_t wake;

	if (err)
		return -err;
	sigemptyset(&wake);
	sigaddset(&wake, WAKE_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &wake, NULL);

	lock_users();
	self.thread = pthread_self();
	self.listed = true;
	self.next = users;
	users = &self;
	unlock_users();
	return 0;
}

static void set_up_users(void)
{
	setup_error = pthread_key_create(&exit_key, unlist_self) ?:
		      pthread_atfork(lock_users, unlock_users, keep_only_self);
}

static atomic_int *fd_of(PyObject *file)
{
	return &((struct file *)file)->fd;
}

int file_enter(PyObject *file)
{
	int err = self.listed ? 0 : list_self();

	if (err)
		return err;
	atomic_store(&self.file, file);
	return atomic_load(fd_of(file));
}

void file_leave(void)
{
	atomic_store_explicit(&self.file, NULL, memory_order_release);
}

static bool is_used(PyObject *file)
{
	for (struct user *user = users; user; user = user->next)
		if (atomic_load(&user->file) == file)
			return true;
	return false;
}

/* Signals the threads that use @file. True if any does or, if @patient, has a signal to come. */
static bool signal_users(PyObject *file, bool patient)
{
	bool found = false;

	for (struct user *user = users; user; user = user->next) {
		bool uses = atomic_load(&user->file) == file;

		if (uses && !atomic_exchange(&user->signalled, true))
			pthread_kill(user->thread, WAKE_SIGNAL);
		found |= uses || (patient && user->signalled);
	}
	return found;
}

static void on_wake(int Py_UNUSED(number), siginfo_t *info, void *Py_UNUSED(context))
{
	/* Not @self, whose first use in a thread calls malloc(). */
	struct user *user = pthread_getspecific(exit_key);

	if (user)
		user->signalled = false;
	if (info->si_code != SI_TKILL || info->si_pid != getpid())
		foreign_signal = true;
}

/* Signals again and again, since a thread may not have reached its system call yet. */
static bool interrupt_users(PyObject *file)
{
	struct sigaction old, wake = { .sa_sigaction = on_wake, .sa_flags = SA_SIGINFO };
	long us = FIRST_PAUSE_US;

	sigaction(WAKE_SIGNAL, &wake, &old);
	for (; us <= LAST_PAUSE_US && signal_users(file, us <= LATE_PAUSE_US); us *= 2) {
		struct timespec left = { us / 1000000, us % 1000000 * 1000 };

		while (nanosleep(&left, &left))
			;
	}
	sigaction(WAKE_SIGNAL, &old, NULL);
	for (struct user *user = users; user; user = user->next)
		user->signalled = false;
	if (atomic_exchange(&foreign_signal, false))
		kill(getpid(), WAKE_SIGNAL);
	/* A thread that was seen outside may be back, but only to find the descriptor gone. */
	return us <= LAST_PAUSE_US || !is_used(file);
}

/*
 * Returns the descriptor once no thread uses it, or -EBADF if there is none.
 * After -EBUSY the File still has it. Call without the GIL.
 */
static int file_take(PyObject *file)
{
	int fd;

	lock_users();
	fd = atomic_exchange(fd_of(file), -EBADF);
	if (fd < 0) {
		fd = -EBADF;
	} else if (is_used(file) && !interrupt_users(file)) {
		atomic_store(fd_of(file), fd);
		fd = -EBUSY;
	}
	unlock_users();
	return fd;
}

static PyObject *fail_take(int err)
{
	PyObject *args = Py_BuildValue("is", -err, err == -EBUSY ?
				       "still used by a thread that SIGURG does not interrupt" :
				       strerror(-err));

	if (args)
		PyErr_SetObject(PyExc_OSError, args);
	Py_XDECREF(args);
	return NULL;
}

static PyObject *file_detach(PyObject *file, PyObject *Py_UNUSED(args))
{
	PyThreadState *thread = PyEval_SaveThread();
	int fd = file_take(file);

	PyEval_RestoreThread(thread);
	return fd < 0 ? fail_take(fd) : PyLong_FromLong(fd);
}

static PyObject *file_close(PyObject *file, PyObject *Py_UNUSED(args))
{
	PyThreadState *thread = PyEval_SaveThread();
	int fd = file_take(file);
	int err = fd >= 0 && close(fd) ? -errno : 0;

	PyEval_RestoreThread(thread);
	if (fd == -EBUSY)
		return fail_take(fd);
	return err ? fail(PyType_GetModule(Py_TYPE(file)), err) : Py_NewRef(Py_None);
}

static PyObject *file_get_fd(PyObject *file, void *Py_UNUSED(closure))
{
	return PyLong_FromLong(atomic_load(fd_of(file)));
}

/* A File of @fd or of -errno. It takes the descriptor over, even if it fails. */
static PyObject *file_of(PyObject *type, int fd)
{
	PyObject *file = PyType_GenericAlloc((PyTypeObject *)type, 0);

	if (file)
		atomic_init(fd_of(file), fd);
	else if (fd >= 0)
		close(fd);
	return file;
}

static PyObject *file_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
	int fd;

	return PyArg_ParseTuple(args, "i", &fd) ? file_of((PyObject *)type, fd) : NULL;
}

static PyObject *file_for_reply(PyObject *type, PyObject *args)
{
	struct mea_any_sender tx;

	return PyArg_ParseTuple(args, "i", &tx.fd) ? file_of(type, mea_as_reply(tx).fd) : NULL;
}

/* Every user holds a reference, so there is none left. */
static void file_dealloc(PyObject *file)
{
	PyTypeObject *type = Py_TYPE(file);
	int fd = atomic_load(fd_of(file));

	if (fd >= 0)
		close(fd);
	type->tp_free(file);
	Py_DECREF(type);
}

static bool is_file(PyObject *object)
{
	return Py_TYPE(object)->tp_dealloc == file_dealloc;
}

int to_file(PyObject *object, void *out)
{
	*(PyObject **)out = object;
	return is_file(object) || PyErr_BadArgument();
}

/* A thread announces one File at a time, so it holds any others by duplicates. */
static bool borrow_fd(PyObject *module, PyObject *object, struct borrowed *fds)
{
	int fd, own;

	if (is_file(object)) {
		fd = USING(object, own, fcntl(own, F_DUPFD_CLOEXEC, 0));
		if (fd < 0)
			return fail(module, own < 0 ? own : -errno);
		fds->copies |= 1U << fds->count;
	} else {
		fd = PyObject_AsFileDescriptor(object);
		if (fd < 0)
			return false;
	}
	fds->fd[fds->count++] = fd;
	return true;
}

bool borrow_fds(PyObject *module, PyObject *tuple, int limit, const char *what,
		struct borrowed *fds)
{
	Py_ssize_t count = PyTuple_Size(tuple);

	fds->count = 0;
	fds->copies = 0;
	if (count > limit)
		return PyErr_Format(PyExc_ValueError, "at most %d %s", limit, what);
	for (Py_ssize_t i = 0; i < count; i++) {
		if (!borrow_fd(module, PyTuple_GET_ITEM(tuple, i), fds)) {
			return_fds(fds);
			return false;
		}
	}
	return count >= 0;
}

void return_fds(struct borrowed *fds)
{
	for (unsigned int i = 0; i < fds->count; i++)
		if (fds->copies & 1U << i)
			close(fds->fd[i]);
}

static PyMethodDef file_methods[] = {
	{ "for_reply", file_for_reply, METH_VARARGS | METH_CLASS, NULL },
	{ "close", file_close, METH_NOARGS, NULL },
	{ "detach", file_detach, METH_NOARGS, NULL },
	{ 0 }
};

static PyGetSetDef file_attributes[] = {
	{ .name = "fd", .get = file_get_fd },
	{ 0 }
};

static PyType_Slot file_slots[] = {
	{ Py_tp_new, file_new },
	{ Py_tp_dealloc, file_dealloc },
	{ Py_tp_methods, file_methods },
	{ Py_tp_getset, file_attributes },
	{ 0 }
};

static PyType_Spec file_spec = {
	.name = "mea_channel._libmea.File",
	.basicsize = sizeof(struct file),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE,
	.slots = file_slots,
};

int file_add_type(PyObject *module)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	PyObject *type;
	int err;

	pthread_once(&once, set_up_users);
	if (setup_error) {
		errno = setup_error;
		PyErr_SetFromErrno(PyExc_OSError);
		return -1;
	}
	type = PyType_FromModuleAndSpec(module, &file_spec, NULL);
	err = PyModule_AddObjectRef(module, "File", type);
	Py_XDECREF(type);
	return err;
}
