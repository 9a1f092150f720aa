// SPDX-License-Identifier: MIT
/* Moving messages. Whatever can wait does so without the GIL. */
#include "extension.h"

/* A message up to this size is received in one system call. */
#define SMALL_MESSAGE	8192

/* Repeats a call that a signal interrupted, unless the signal's handler raised. */
#define WAITING(call) ({							\
	int ret_;								\
										\
	do {									\
		PyThreadState *thread_ = PyEval_SaveThread();			\
										\
		ret_ = (call);							\
		PyEval_RestoreThread(thread_);					\
	} while (ret_ == -EINTR && !PyErr_CheckSignals());			\
	ret_;									\
})

/* An "O&" converter from None or seconds */
static int to_deadline(PyObject *timeout, void *out)
{
	uint64_t *deadline = out;
	double ns;

	*deadline = MEA_FOREVER;
	if (timeout == Py_None)
		return 1;
	ns = PyFloat_AsDouble(timeout) * 1e9;
	if (ns < 0 || isnan(ns)) {
		if (!PyErr_Occurred())
			PyErr_SetString(PyExc_ValueError, "timeout must be None or at least 0");
		return 0;
	}
	*deadline = ns ? mea_deadline_in(ns < 0x1p63 ? (uint64_t)ns : UINT64_MAX) : MEA_NO_WAIT;
	return 1;
}

/* An "O&" converter from a tuple of descriptors, or of objects with fileno() */
static int to_fds(PyObject *tuple, void *out)
{
	struct mea_fds *fds = out;
	Py_ssize_t count = PyTuple_Size(tuple);

	if (count > MEA_MAX_FDS)
		PyErr_Format(PyExc_ValueError, "at most %d attachments", MEA_MAX_FDS);
	if (count < 0 || count > MEA_MAX_FDS)
		return 0;
	for (fds->count = 0; fds->count < count; fds->count++) {
		fds->fd[fds->count] = PyObject_AsFileDescriptor(PyTuple_GET_ITEM(tuple, fds->count));
		if (fds->fd[fds->count] < 0)
			return 0;
	}
	return 1;
}

/*
 * The first of @wanted arguments. py_send() and py_recv() convert theirs by
 * hand, because PyArg_ParseTuple() is a large share of a small message's cost.
 */
static bool first_fd(PyObject *const *args, Py_ssize_t count, Py_ssize_t wanted, int *fd)
{
	if (count != wanted) {
		PyErr_BadArgument();
		return false;
	}
	*fd = PyLong_AsLong(args[0]);
	return *fd != -1 || !PyErr_Occurred();
}

static PyObject *py_send(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
	struct mea_extra extra = { 0 };
	struct mea_fds fds = { 0 };
	struct mea_any_sender tx;
	struct mea_msg msg;
	uint64_t deadline;
	Py_buffer data;
	int ret;

	if (!first_fd(args, count, 4, &tx.fd) || !to_deadline(args[2], &deadline) ||
	    !to_fds(args[3], &fds) || PyObject_GetBuffer(args[1], &data, PyBUF_SIMPLE))
		return NULL;
	msg = mea_msg_of(data.buf, data.len);
	extra.nr_fds = fds.count;
	memcpy(extra.fds, fds.fd, sizeof(extra.fds));
	ret = WAITING(mea_send_batch(tx, &msg, fds.count ? &extra : NULL, 1, deadline));
	PyBuffer_Release(&data);
	return ret < 0 ? fail(module, ret) : PyLong_FromUnsignedLongLong(msg.seq);
}

static PyObject *py_send_batch(PyObject *module, PyObject *args)
{
	PyObject *messages, *sent = NULL;
	Py_ssize_t count, held = 0;
	struct mea_any_sender tx;
	struct mea_msg *msgs;
	uint64_t deadline;
	Py_buffer *views;

	if (!PyArg_ParseTuple(args, "iO!O&", &tx.fd, &PyTuple_Type, &messages,
			      to_deadline, &deadline))
		return NULL;
	count = PyTuple_GET_SIZE(messages);
	msgs = PyMem_Calloc(count, sizeof(*msgs) + sizeof(*views));
	if (!msgs)
		return PyErr_NoMemory();
	views = (void *)(msgs + count);
	for (; held < count; held++) {
		if (PyObject_GetBuffer(PyTuple_GET_ITEM(messages, held), &views[held], PyBUF_SIMPLE))
			break;
		msgs[held] = mea_msg_of(views[held].buf, views[held].len);
	}
	if (held == count)
		sent = result(module, WAITING(mea_send_batch(tx, msgs, NULL, count, deadline)));
	while (held--)
		PyBuffer_Release(&views[held]);
	PyMem_Free(msgs);
	return sent;
}

static PyObject *py_force_send(PyObject *module, PyObject *args)
{
	struct mea_any_sender tx;
	unsigned int how, room;
	struct mea_msg msg;
	PyObject *evicted;
	Py_buffer data;
	int ret;

	if (!PyArg_ParseTuple(args, "iy*II", &tx.fd, &data, &how, &room))
		return NULL;
	evicted = PyBytes_FromStringAndSize(NULL, room);
	if (!evicted) {
		PyBuffer_Release(&data);
		return NULL;
	}
	msg = mea_msg_of(PyBytes_AS_STRING(evicted), room);
	ret = WAITING(mea_force_send(tx, data.buf, data.len, how, &msg));
	PyBuffer_Release(&data);
	if (ret > 0)
		return _PyBytes_Resize(&evicted, msg.len) ? NULL : evicted;
	Py_DECREF(evicted);
	return ret ? fail(module, ret) : Py_NewRef(Py_None);
}

static PyObject *py_offer(PyObject *module, PyObject *args)
{
	struct mea_any_sender tx;
	Py_buffer data;
	int ret;

	if (!PyArg_ParseTuple(args, "iy*", &tx.fd, &data))
		return NULL;
	ret = WAITING(mea_offer(tx, data.buf, data.len));
	PyBuffer_Release(&data);
	return result(module, ret);
}

static PyObject *py_offer_end(PyObject *module, PyObject *args)
{
	struct mea_any_sender tx;
	uint64_t seq;
	int ret;

	if (!PyArg_ParseTuple(args, "i", &tx.fd))
		return NULL;
	ret = mea_offer_end(tx, &seq);
	if (ret < 0)
		return fail(module, ret);
	return ret ? PyLong_FromUnsignedLongLong(seq) : Py_NewRef(Py_None);
}

static PyObject *py_call_start(PyObject *module, PyObject *args)
{
	struct mea_any_sender tx;
	struct mea_fds fds;
	uint64_t deadline;
	Py_buffer data;
	int fd;

	if (!PyArg_ParseTuple(args, "iy*O&O&", &tx.fd, &data, to_deadline, &deadline, to_fds, &fds))
		return NULL;
	fd = WAITING(mea_call_start(tx, data.buf, data.len, &fds, 1 << 20, deadline).fd);
	PyBuffer_Release(&data);
	return result(module, fd);
}

/* One message of any size, as bytes */
static PyObject *receive(PyObject *module, struct mea_any_receiver rx, struct mea_msg *msg,
			 struct mea_extra *extra, unsigned int flags, uint64_t deadline)
{
	char small[SMALL_MESSAGE];
	PyObject *large = NULL;
	int ret;

	*msg = mea_msg_of(small, sizeof(small));
	/* Another receiver may take the one that was measured, so this can repeat. */
	while ((ret = WAITING(mea_recv_batch(rx, msg, extra, 1, flags, deadline))) == -EMSGSIZE) {
		Py_XDECREF(large);
		large = PyBytes_FromStringAndSize(NULL, msg->len);
		if (!large)
			return NULL;
		*msg = mea_msg_of(PyBytes_AS_STRING(large), msg->len);
	}
	if (ret <= 0) {
		Py_XDECREF(large);
		return ret == -EOVERFLOW ? fail_lagged(module, msg->lag) : fail(module, ret);
	}
	if (!large)
		return PyBytes_FromStringAndSize(small, msg->len);
	return _PyBytes_Resize(&large, msg->len) ? NULL : large;
}

static PyObject *py_recv(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
	struct mea_any_receiver rx;
	struct mea_msg msg;
	uint64_t deadline;

	if (!first_fd(args, count, 3, &rx.fd) || !to_deadline(args[1], &deadline))
		return NULL;
	return receive(module, rx, &msg, NULL,
		       args[2] == Py_True ? MEA_RECV_PEEK : MEA_RECV_STOP_AT_LAG, deadline);
}

/* The fields of a Message. Takes over the reference to @data, which may be NULL. */
static PyObject *message_fields(PyObject *data, const struct mea_msg *msg,
				const struct mea_extra *extra)
{
	static const char *const formats[MEA_MAX_FDS + 1] = {
		"()", "(i)", "(ii)", "(iii)", "(iiii)",
	};
	const int *fds = extra->fds;

	if (!data)
		return NULL;
	return Py_BuildValue("NKKIiLLN", data, msg->seq, msg->lag, extra->deliveries, extra->pid,
			     extra->uid == (uid_t)-1 ? -1LL : extra->uid,
			     extra->gid == (gid_t)-1 ? -1LL : extra->gid,
			     Py_BuildValue(formats[extra->nr_fds], fds[0], fds[1], fds[2], fds[3]));
}

static PyObject *py_recv_message(PyObject *module, PyObject *args)
{
	struct mea_extra extra = { 0 };
	struct mea_any_receiver rx;
	struct mea_msg msg;
	uint64_t deadline;

	if (!PyArg_ParseTuple(args, "iO&", &rx.fd, to_deadline, &deadline))
		return NULL;
	return message_fields(receive(module, rx, &msg, &extra, 0, deadline), &msg, &extra);
}

static PyObject *py_recv_batch(PyObject *module, PyObject *args)
{
	struct mea_any_receiver rx;
	struct mea_extra *extras;
	unsigned int count, size;
	struct mea_msg *msgs;
	uint64_t deadline;
	PyObject *list;
	char *buffers;
	int ret;

	if (!PyArg_ParseTuple(args, "iO&II", &rx.fd, to_deadline, &deadline, &count, &size))
		return NULL;
	/* Pages that no message reaches are never touched. */
	msgs = PyMem_Malloc(count * (sizeof(*msgs) + sizeof(*extras) + size));
	if (!msgs)
		return PyErr_NoMemory();
	extras = (void *)(msgs + count);
	buffers = (void *)(extras + count);
	for (size_t i = 0; i < count; i++)
		msgs[i] = mea_msg_of(buffers + i * size, size);

	ret = WAITING(mea_recv_batch(rx, msgs, extras, count, 0, deadline));
	list = ret > 0 ? PyList_New(ret) : fail(module, ret);
	for (int i = 0; list && i < ret; i++) {
		PyObject *data = PyBytes_FromStringAndSize(buffers + (size_t)i * size, msgs[i].len);
		PyObject *fields = message_fields(data, &msgs[i], &extras[i]);

		if (fields)
			PyList_SET_ITEM(list, i, fields);
		else
			Py_CLEAR(list);
	}
	PyMem_Free(msgs);
	return list;
}

static PyObject *py_settle(PyObject *module, PyObject *args)
{
	struct mea_any_receiver rx;
	unsigned long long number;
	uint64_t seq;
	int done;

	if (!PyArg_ParseTuple(args, "iKp", &rx.fd, &number, &done))
		return NULL;
	seq = number;
	return result(module, done ? mea_ack(rx, &seq, 1) : mea_nack(rx, &seq, 1));
}

PyMethodDef transfer_methods[] = {
	{ "send", (PyCFunction)(void (*)(void))py_send, METH_FASTCALL, NULL },
	{ "send_batch", py_send_batch, METH_VARARGS, NULL },
	{ "force_send", py_force_send, METH_VARARGS, NULL },
	{ "offer", py_offer, METH_VARARGS, NULL },
	{ "offer_end", py_offer_end, METH_VARARGS, NULL },
	{ "call_start", py_call_start, METH_VARARGS, NULL },
	{ "recv", (PyCFunction)(void (*)(void))py_recv, METH_FASTCALL, NULL },
	{ "recv_message", py_recv_message, METH_VARARGS, NULL },
	{ "recv_batch", py_recv_batch, METH_VARARGS, NULL },
	{ "settle", py_settle, METH_VARARGS, NULL },
	{ 0 }
};
