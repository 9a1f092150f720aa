// SPDX-License-Identifier: MIT
/* Sending. Whatever can wait does so without the GIL. */
#include "extension.h"

static bool borrow_attachments(PyObject *module, PyObject *tuple, struct borrowed *fds)
{
	fds->count = 0;
	if (PyTuple_CheckExact(tuple) && !PyTuple_GET_SIZE(tuple))
		return true;
	return borrow_fds(module, tuple, MEA_MAX_FDS, "attachments", fds);
}

static PyObject *py_send(PyObject *module, PyObject *args)
{
	struct mea_extra extra = { 0 };
	struct mea_any_sender tx;
	struct borrowed fds;
	struct mea_msg msg;
	uint64_t deadline;
	PyObject *file;
	Py_buffer data;
	int ret;

	if (!first_file(args, 4, &file) || !to_deadline(PyTuple_GET_ITEM(args, 2), &deadline) ||
	    PyObject_GetBuffer(PyTuple_GET_ITEM(args, 1), &data, PyBUF_SIMPLE))
		return NULL;
	if (!borrow_attachments(module, PyTuple_GET_ITEM(args, 3), &fds)) {
		PyBuffer_Release(&data);
		return NULL;
	}
	msg = mea_msg_of(data.buf, data.len);
	for (; extra.nr_fds < fds.count; extra.nr_fds++)
		extra.fds[extra.nr_fds] = fds.fd[extra.nr_fds];
	ret = WAITING(file, tx.fd, mea_send_batch(tx, &msg, fds.count ? &extra : NULL, 1, deadline));
	if (fds.count)
		return_fds(&fds);
	PyBuffer_Release(&data);
	return ret < 0 ? fail(module, ret) : PyLong_FromUnsignedLongLong(msg.seq);
}

static PyObject *py_send_batch(PyObject *module, PyObject *args)
{
	PyObject *file, *messages, *sent = NULL;
	Py_ssize_t count, held = 0;
	struct mea_any_sender tx;
	struct mea_msg *msgs;
	uint64_t deadline;
	Py_buffer *views;

	if (!PyArg_ParseTuple(args, "O&O!O&", to_file, &file, &PyTuple_Type, &messages,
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
		sent = result(module,
			      WAITING(file, tx.fd, mea_send_batch(tx, msgs, NULL, count, deadline)));
	while (held--)
		PyBuffer_Release(&views[held]);
	PyMem_Free(msgs);
	return sent;
}

static PyObject *py_force_send(PyObject *module, PyObject *args)
{
	PyObject *file, *evicted;
	struct mea_any_sender tx;
	unsigned int how, room;
	struct mea_msg msg;
	Py_buffer data;
	int ret;

	if (!PyArg_ParseTuple(args, "O&y*II", to_file, &file, &data, &how, &room))
		return NULL;
	evicted = PyBytes_FromStringAndSize(NULL, room);
	if (!evicted) {
		PyBuffer_Release(&data);
		return NULL;
	}
	msg = mea_msg_of(PyBytes_AS_STRING(evicted), room);
	ret = WAITING(file, tx.fd, mea_force_send(tx, data.buf, data.len, how, &msg));
	PyBuffer_Release(&data);
	if (ret > 0)
		return _PyBytes_Resize(&evicted, msg.len) ? NULL : evicted;
	Py_DECREF(evicted);
	return ret ? fail(module, ret) : Py_NewRef(Py_None);
}

static PyObject *py_offer(PyObject *module, PyObject *args)
{
	struct mea_any_sender tx;
	PyObject *file;
	Py_buffer data;
	int ret;

	if (!PyArg_ParseTuple(args, "O&y*", to_file, &file, &data))
		return NULL;
	ret = WAITING(file, tx.fd, mea_offer(tx, data.buf, data.len));
	PyBuffer_Release(&data);
	return result(module, ret);
}

static PyObject *py_offer_end(PyObject *module, PyObject *args)
{
	struct mea_any_sender tx;
	PyObject *file;
	uint64_t seq;
	int ret;

	if (!first_file(args, 1, &file))
		return NULL;
	ret = USING(file, tx.fd, mea_offer_end(tx, &seq));
	if (ret < 0)
		return fail(module, ret);
	return ret ? PyLong_FromUnsignedLongLong(seq) : Py_NewRef(Py_None);
}

static PyObject *py_call_start(PyObject *module, PyObject *args)
{
	PyObject *file, *attachments;
	struct mea_any_sender tx;
	struct borrowed held;
	struct mea_fds fds;
	uint64_t deadline;
	Py_buffer data;
	int fd;

	if (!PyArg_ParseTuple(args, "O&y*O&O", to_file, &file, &data, to_deadline, &deadline,
			      &attachments))
		return NULL;
	if (!borrow_attachments(module, attachments, &held)) {
		PyBuffer_Release(&data);
		return NULL;
	}
	fds.count = held.count;
	memcpy(fds.fd, held.fd, held.count * sizeof(*held.fd));
	fd = WAITING(file, tx.fd, mea_call_start(tx, data.buf, data.len, &fds, 1 << 20, deadline).fd);
	return_fds(&held);
	PyBuffer_Release(&data);
	return result(module, fd);
}

static int cancel_ask(int fd, struct mea_ask_args *args)
{
	args->flags = MEA_ASK_CANCEL;
	return args->state == MEA_ASK_PENDING ? mea_ioctl(fd, MEA_IOC_ASK, args) : 0;
}

static int ask_step(PyObject *file, int fd, struct mea_ask_args *args)
{
	int ret = mea_ioctl(fd, MEA_IOC_ASK, args);

	if (args->state != MEA_ASK_PENDING || file_enter(file) >= 0)
		return ret;
	/* Another thread is closing it, and others may share the sender: cancel now or never. */
	cancel_ask(fd, args);
	return -EBADF;
}

/* Not mea_ask(), which gives up at a signal and at a long answer. Here the ask goes on. */
static PyObject *ask(PyObject *module, PyObject *file, const Py_buffer *data, uint64_t deadline)
{
	char small[SMALL_MESSAGE];
	struct mea_ask_args args = {
		.request = (uintptr_t)data->buf,
		.request_len = mea_msg_of(data->buf, data->len).size,
		.answer = (uintptr_t)small,
		.answer_size = sizeof(small),
		.deadline_ns = deadline,
	};
	PyObject *large = NULL;
	int fd, ret;

	ret = WAITING(file, fd, ask_step(file, fd, &args));
	if (ret == -EMSGSIZE && args.state == MEA_ASK_PENDING)
		large = PyBytes_FromStringAndSize(NULL, args.answer_len);
	if (large) {
		args.answer = (uintptr_t)PyBytes_AS_STRING(large);
		args.answer_size = args.answer_len;
		ret = WAITING(file, fd, ask_step(file, fd, &args));
	}
	if (ret > 0)
		return large ?: PyBytes_FromStringAndSize(small, ret);

	Py_XDECREF(large);
	USING(file, fd, cancel_ask(fd, &args));
	return PyErr_Occurred() ? NULL : fail(module, ret);
}

static PyObject *py_ask(PyObject *module, PyObject *args)
{
	PyObject *file, *answer;
	uint64_t deadline;
	Py_buffer data;

	if (!PyArg_ParseTuple(args, "O&y*O&", to_file, &file, &data, to_deadline, &deadline))
		return NULL;
	if (deadline == MEA_NO_WAIT)
		answer = PyErr_Format(PyExc_ValueError, "an ask has to wait");
	else
		answer = ask(module, file, &data, deadline);
	PyBuffer_Release(&data);
	return answer;
}

const PyMethodDef send_operations[] = {
	{ "send", py_send, METH_VARARGS, NULL },
	{ "send_batch", py_send_batch, METH_VARARGS, NULL },
	{ "force_send", py_force_send, METH_VARARGS, NULL },
	{ "offer", py_offer, METH_VARARGS, NULL },
	{ "offer_end", py_offer_end, METH_VARARGS, NULL },
	{ "call_start", py_call_start, METH_VARARGS, NULL },
	{ "ask", py_ask, METH_VARARGS, NULL },
	{ 0 }
};
