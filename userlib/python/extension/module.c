// SPDX-License-Identifier: MIT
/* The module itself, and everything that moves no message. */
#include "extension.h"

struct state {
	PyObject *errors;	/* the module mea_channel.errors */
};

static PyObject *raise_from(PyObject *module, const char *maker, unsigned long long value)
{
	struct state *state = PyModule_GetState(module);
	PyObject *error;

	/* A signal's handler has raised already. */
	if (PyErr_Occurred())
		return NULL;
	error = PyObject_CallMethod(state->errors, maker, "K", value);
	if (error) {
		PyErr_SetObject((PyObject *)Py_TYPE(error), error);
		Py_DECREF(error);
	}
	return NULL;
}

PyObject *fail(PyObject *module, int ret)
{
	return raise_from(module, "from_errno", -ret);
}

PyObject *fail_lagged(PyObject *module, uint64_t count)
{
	return raise_from(module, "Lagged", count);
}

PyObject *result(PyObject *module, int ret)
{
	return ret < 0 ? fail(module, ret) : PyLong_FromLong(ret);
}

static PyObject *py_kind_name(PyObject *Py_UNUSED(module), PyObject *args)
{
	unsigned int kind;

	return PyArg_ParseTuple(args, "I", &kind) ? Py_BuildValue("z", mea_kind_name(kind)) : NULL;
}

static PyObject *py_kind_parse(PyObject *Py_UNUSED(module), PyObject *args)
{
	const char *name;

	return PyArg_ParseTuple(args, "s", &name) ? PyLong_FromLong(mea_kind_parse(name)) : NULL;
}

static PyObject *py_option_name(PyObject *Py_UNUSED(module), PyObject *args)
{
	unsigned int bit;

	return PyArg_ParseTuple(args, "I", &bit) ? Py_BuildValue("z", mea_option_name(bit)) : NULL;
}

/* An "O&" converter from a tuple */
static int to_config(PyObject *tuple, void *out)
{
	struct mea_config *config = out;

	return PyArg_ParseTuple(tuple, "IIIIK", &config->kind, &config->options, &config->capacity,
				&config->max_size, &config->max_bytes);
}

static PyObject *py_create(PyObject *module, PyObject *args)
{
	struct mea_config config = { 0 };
	struct mea_pair pair;
	const char *initial;
	Py_ssize_t len;
	int err;

	if (!PyArg_ParseTuple(args, "O&y#", to_config, &config, &initial, &len))
		return NULL;
	err = mea_create(&config, initial, len, 0, &pair);
	return err ? fail(module, err) : Py_BuildValue("ii", pair.tx.fd, pair.rx.fd);
}

static PyObject *py_create_named(PyObject *module, PyObject *args)
{
	struct mea_config config = { 0 };
	const char *name, *initial;
	struct mea_access access;
	Py_ssize_t len;

	if (!PyArg_ParseTuple(args, "yO&y#iII", &name, to_config, &config,
			      &initial, &len, &access.mode, &access.uid, &access.gid))
		return NULL;
	return result(module, mea_create_named(name, &config, initial, len, &access).fd);
}

static PyObject *py_unlink(PyObject *module, PyObject *args)
{
	const char *name;
	int force;

	if (!PyArg_ParseTuple(args, "yp", &name, &force))
		return NULL;
	return result(module, mea_unlink(name, force ? 0 : MEA_UNLINK_IF_EMPTY));
}

static PyObject *py_path(PyObject *module, PyObject *args)
{
	char path[PATH_MAX];
	const char *name;
	int err;

	if (!PyArg_ParseTuple(args, "y", &name))
		return NULL;
	err = mea_name_path(name, MEA_LOOKUP_EXISTING, path, sizeof(path));
	return err ? fail(module, err) : PyUnicode_DecodeFSDefault(path);
}

static PyObject *py_open(PyObject *module, PyObject *args)
{
	const char *name;
	int role;

	if (!PyArg_ParseTuple(args, "yi", &name, &role))
		return NULL;
	if (role == MEA_ROLE_SENDER)
		return result(module, mea_open_sender(name, 0).fd);
	if (role == MEA_ROLE_RECEIVER)
		return result(module, mea_open_receiver(name, 0).fd);
	return result(module, mea_open_handle(name).fd);
}

/* OPEN, CLONE or SUBSCRIBE */
static PyObject *py_derive(PyObject *module, PyObject *args)
{
	struct mea_open_args open = { 0 };
	unsigned long request;
	int fd;

	if (!PyArg_ParseTuple(args, "ikI", &fd, &request, &open.flags))
		return NULL;
	open.flags |= MEA_FD_CLOEXEC;
	return result(module, mea_ioctl(fd, request, &open));
}

static PyObject *py_follow(PyObject *module, PyObject *leaders)
{
	struct mea_any_receiver ends[MEA_MAX_LEADERS];
	Py_ssize_t count = PyTuple_GET_SIZE(leaders);

	if (count > MEA_MAX_LEADERS)
		return PyErr_Format(PyExc_ValueError, "at most %d leaders", MEA_MAX_LEADERS);
	for (Py_ssize_t i = 0; i < count; i++) {
		ends[i].fd = PyObject_AsFileDescriptor(PyTuple_GET_ITEM(leaders, i));
		if (ends[i].fd < 0)
			return NULL;
	}
	return result(module, mea_follow(ends, count, 0).fd);
}

static PyObject *py_shutdown(PyObject *module, PyObject *args)
{
	struct mea_any_sender tx;

	return PyArg_ParseTuple(args, "i", &tx.fd) ? result(module, mea_shutdown(tx)) : NULL;
}

static PyObject *py_settings(PyObject *module, PyObject *args)
{
	struct mea_settings set = { 0 };
	int fd, err;

	if (!PyArg_ParseTuple(args, "iIII", &fd, &set.change, &set.flags, &set.spin_ns))
		return NULL;
	err = mea_ioctl(fd, MEA_IOC_SETTINGS, &set);
	return err ? fail(module, err) : Py_BuildValue("II", set.flags, set.spin_ns);
}

static PyObject *py_info(PyObject *module, PyObject *Py_UNUSED(args))
{
	int err, fd = mea_open_device();
	struct mea_info info;

	if (fd < 0)
		return fail(module, fd);
	err = mea_get_info(fd, &info);
	close(fd);
	if (err)
		return fail(module, err);
	return Py_BuildValue("IIIIIIIKKIIII", info.abi_version, info.flags, info.kinds, info.options,
			     info.max_size, info.max_capacity, info.max_spin_ns, info.user_bytes,
			     info.used_bytes, info.user_names, info.used_names, info.user_fds,
			     info.used_fds);
}

/* Of a descriptor or a name: the configuration, role, state, rights and counters */
static PyObject *py_stat(PyObject *module, PyObject *args)
{
	struct mea_stat st;
	const char *name;
	int fd, err;

	if (!PyArg_ParseTuple(args, "i|y", &fd, &name))
		return NULL;
	err = PyTuple_GET_SIZE(args) > 1 ? mea_stat_name(name, &st) : mea_get_stat(fd, &st);
	if (err)
		return fail(module, err);
	return Py_BuildValue("(IIIIK)III(KIKKKKIIIIKKKKKKKIIKKK)", st.config.kind, st.config.options,
			     st.config.capacity, st.config.max_size, st.config.max_bytes,
			     st.role, st.state, st.rights, st.id, st.overhead, st.depth,
			     st.in_flight, st.bytes, st.memory, st.senders, st.receivers,
			     st.waiting_senders, st.waiting_receivers, st.sent, st.received,
			     st.dropped, st.lagged, st.redelivered, st.claimed, st.abandoned,
			     st.claimant_pid, st.slowest_pid, st.backlog, st.last_lag,
			     st.total_lag);
}

#define CONSTANT(name)	{ #name, MEA_##name }

static const struct {
	const char *name;
	unsigned long value;
} constants[] = {
	CONSTANT(CAPACITY_MAX), CONSTANT(CAPACITY_DEFAULT), CONSTANT(CAPACITY_RENDEZVOUS),
	CONSTANT(CAPACITY_UNBOUNDED), CONSTANT(MAX_BATCH), CONSTANT(INFO_EXEMPT),
	CONSTANT(ROLE_SENDER), CONSTANT(ROLE_RECEIVER), CONSTANT(ROLE_HANDLE),
	CONSTANT(IOC_OPEN), CONSTANT(IOC_CLONE), CONSTANT(IOC_SUBSCRIBE),
	CONSTANT(OPEN_SENDER), CONSTANT(OPEN_RECEIVER), CONSTANT(OPEN_NO_CONTROL),
	CONSTANT(OPEN_FROM_OLDEST), CONSTANT(RIGHT_CONTROL),
	CONSTANT(STATE_NAMED), CONSTANT(STATE_SHUTDOWN), CONSTANT(STATE_SENDERS_GONE),
	CONSTANT(STATE_RECEIVERS_GONE),
	CONSTANT(SET_STREAM), CONSTANT(SET_SKIP_LAG), CONSTANT(SET_WATCH_PEERS),
	CONSTANT(SET_SPIN_NS),
	CONSTANT(SEND_DROP_OLDEST), CONSTANT(SEND_DROP_NEWEST),
};

static int exec_module(PyObject *module)
{
	struct state *state = PyModule_GetState(module);

	state->errors = PyImport_ImportModule("mea_channel.errors");
	if (!state->errors || PyModule_AddFunctions(module, transfer_methods))
		return -1;
	for (size_t i = 0; i < Py_ARRAY_LENGTH(constants); i++) {
		PyObject *value = PyLong_FromUnsignedLong(constants[i].value);
		int err = PyModule_AddObjectRef(module, constants[i].name, value);

		Py_XDECREF(value);
		if (err)
			return -1;
	}
	return PyModule_AddStringConstant(module, "VERSION", mea_version());
}

static void free_module(void *module)
{
	struct state *state = PyModule_GetState(module);

	Py_CLEAR(state->errors);
}

static PyMethodDef methods[] = {
	{ "kind_name", py_kind_name, METH_VARARGS, NULL },
	{ "kind_parse", py_kind_parse, METH_VARARGS, NULL },
	{ "option_name", py_option_name, METH_VARARGS, NULL },
	{ "create", py_create, METH_VARARGS, NULL },
	{ "create_named", py_create_named, METH_VARARGS, NULL },
	{ "unlink", py_unlink, METH_VARARGS, NULL },
	{ "path", py_path, METH_VARARGS, NULL },
	{ "open", py_open, METH_VARARGS, NULL },
	{ "derive", py_derive, METH_VARARGS, NULL },
	{ "follow", py_follow, METH_VARARGS, NULL },
	{ "shutdown", py_shutdown, METH_VARARGS, NULL },
	{ "settings", py_settings, METH_VARARGS, NULL },
	{ "info", py_info, METH_NOARGS, NULL },
	{ "stat", py_stat, METH_VARARGS, NULL },
	{ 0 }
};

static PyModuleDef_Slot slots[] = {
	{ Py_mod_exec, exec_module },
	{ 0 }
};

static PyModuleDef definition = {
	PyModuleDef_HEAD_INIT,
	.m_name = "mea_channel._libmea",
	.m_size = sizeof(struct state),
	.m_methods = methods,
	.m_slots = slots,
	.m_free = free_module,
};

PyMODINIT_FUNC PyInit__libmea(void)
{
	return PyModuleDef_Init(&definition);
}
