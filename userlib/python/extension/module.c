// SPDX-License-Identifier: MIT
/* The module itself, and everything that moves no message. */
#include "message.h"
#include "object.h"

#include <sys/epoll.h>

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

PyObject *fail_object(PyObject *module, int ret)
{
	return raise_from(module, "from_object_errno", -ret);
}

PyObject *fail_release(PyObject *module, int ret)
{
	return raise_from(module, "from_release_errno", -ret);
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

static PyObject *py_kind_traits(PyObject *Py_UNUSED(module), PyObject *args)
{
	unsigned int kind;

	return PyArg_ParseTuple(args, "I", &kind) ? PyLong_FromLong(mea_kind_traits(kind)) : NULL;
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

/* Why creation failed with EINVAL, or None if the configuration is not to blame */
static PyObject *py_explain(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct mea_config config = { 0 };
	char why[MEA_WHY_SIZE];

	if (!PyArg_ParseTuple(args, "O&", to_config, &config))
		return NULL;
	return Py_BuildValue("z", mea_config_explain(&config, MEA_SPELL_FIELDS, why) ? why : NULL);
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

static PyObject *py_open_viewer(PyObject *module, PyObject *args)
{
	const char *name;

	return PyArg_ParseTuple(args, "y", &name) ? result(module, mea_open_viewer(name).fd) : NULL;
}

/* OPEN, CLONE or SUBSCRIBE */
static PyObject *py_derive(PyObject *module, PyObject *args)
{
	struct mea_open_args open = { 0 };
	unsigned long request;
	PyObject *file;
	int fd;

	if (!PyArg_ParseTuple(args, "O&kI", to_file, &file, &request, &open.flags))
		return NULL;
	open.flags |= MEA_FD_CLOEXEC;
	return result(module, USING(file, fd, mea_ioctl(fd, request, &open)));
}

static PyObject *py_follow(PyObject *module, PyObject *leaders)
{
	struct mea_any_receiver ends[MEA_MAX_LEADERS];
	struct borrowed fds;
	int fd;

	if (!borrow_fds(module, leaders, MEA_MAX_LEADERS, "leaders", &fds))
		return NULL;
	for (unsigned int i = 0; i < fds.count; i++)
		ends[i].fd = fds.fd[i];
	fd = mea_follow(ends, fds.count, 0).fd;
	return_fds(&fds);
	return result(module, fd);
}

static PyObject *py_shutdown(PyObject *module, PyObject *args)
{
	struct mea_any_sender tx;
	PyObject *file;

	if (!first_file(args, 1, &file))
		return NULL;
	return result(module, USING(file, tx.fd, mea_shutdown(tx)));
}

static PyObject *py_leave(PyObject *module, PyObject *args)
{
	struct mea_any_receiver rx;
	PyObject *file;

	if (!first_file(args, 1, &file))
		return NULL;
	return result(module, USING(file, rx.fd, mea_leave(rx)));
}

static PyObject *py_resize(PyObject *module, PyObject *args)
{
	unsigned long long max_bytes;
	unsigned int capacity;
	PyObject *file;
	int fd;

	if (!PyArg_ParseTuple(args, "O&IK", to_file, &file, &capacity, &max_bytes))
		return NULL;
	return result(module, USING(file, fd, mea_resize(fd, capacity, max_bytes)));
}

static PyObject *py_seek(PyObject *module, PyObject *args)
{
	struct mea_lossy_receiver rx;
	unsigned long long n;
	PyObject *file;
	int last;

	if (!PyArg_ParseTuple(args, "O&Kp", to_file, &file, &n, &last))
		return NULL;
	return result(module, USING(file, rx.fd, last ? mea_seek_last(rx, n) : mea_seek(rx, n)));
}

static PyObject *py_settings(PyObject *module, PyObject *args)
{
	struct mea_settings set = { 0 };
	PyObject *file;
	int fd, err;

	if (!PyArg_ParseTuple(args, "O&III", to_file, &file, &set.change, &set.flags, &set.spin_ns))
		return NULL;
	err = USING(file, fd, mea_ioctl(fd, MEA_IOC_SETTINGS, &set));
	return err ? fail(module, err) : Py_BuildValue("II", set.flags, set.spin_ns);
}

static int arm(int epoll, int fd, struct epoll_event *event)
{
	if (!epoll_ctl(epoll, EPOLL_CTL_MOD, fd, event))
		return 0;
	return errno == ENOENT && !epoll_ctl(epoll, EPOLL_CTL_ADD, fd, event) ? 0 : -errno;
}

/* Has an epoll report a File once, with a token where it would have its descriptor. */
static PyObject *py_arm(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct epoll_event event = { 0 };
	int epoll, events, token, fd, err;
	PyObject *file;

	if (!PyArg_ParseTuple(args, "O&iii", to_file, &file, &epoll, &events, &token))
		return NULL;
	event.events = events | EPOLLONESHOT;
	event.data.fd = token;
	err = USING(file, fd, arm(epoll, fd, &event));
	if (!err)
		Py_RETURN_NONE;
	/* Not fail(): these are epoll's errors, not a channel's. */
	errno = -err;
	return PyErr_SetFromErrno(PyExc_OSError);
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
	return Py_BuildValue("IIIIIIIKKIIIIKKII", info.abi_version, info.flags, info.kinds,
			     info.options, info.max_size, info.max_capacity, info.max_spin_ns,
			     info.user_bytes, info.used_bytes, info.user_names, info.used_names,
			     info.user_fds, info.used_fds, info.total_bytes, info.total_used,
			     info.max_slot, info.object_kinds);
}

/* The configuration, role, state, rights and counters, unless there was an error */
static PyObject *stat_result(PyObject *module, int err, const struct mea_stat *st)
{
	if (err)
		return fail(module, err);
	return Py_BuildValue("(IIIIK)III(KIKKKKIIIIKKKKKKKIIKKKKKK)", st->config.kind,
			     st->config.options, st->config.capacity, st->config.max_size,
			     st->config.max_bytes, st->role, st->state, st->rights, st->id,
			     st->overhead, st->depth, st->in_flight, st->bytes, st->memory,
			     st->senders, st->receivers, st->waiting_senders, st->waiting_receivers,
			     st->sent, st->received, st->dropped, st->lagged, st->redelivered,
			     st->claimed, st->abandoned, st->claimant_pid, st->slowest_pid,
			     st->backlog, st->last_lag, st->total_lag, st->handed_back,
			     st->cgroup_id, st->oldest_age_ns);
}

static PyObject *py_stat(PyObject *module, PyObject *args)
{
	struct mea_stat st;
	int peek, fd, err;
	PyObject *file;

	if (!PyArg_ParseTuple(args, "O&p", to_file, &file, &peek))
		return NULL;
	err = USING(file, fd, peek ? mea_peek_stat(fd, &st) : mea_get_stat(fd, &st));
	return stat_result(module, err, &st);
}

/* Of a descriptor that may be anything */
static PyObject *py_stat_fd(PyObject *module, PyObject *args)
{
	struct mea_stat st;
	int fd, err;

	if (!PyArg_ParseTuple(args, "i", &fd))
		return NULL;
	err = mea_peek_stat(fd, &st);
	/* libmea tells a denial from another driver's refusal. */
	if (err) {
		int probed = mea_handle_from_fd(fd).fd;

		err = probed < 0 ? probed : err;
	}
	return stat_result(module, err, &st);
}

static PyObject *py_stat_name(PyObject *module, PyObject *args)
{
	struct mea_stat st;
	const char *name;

	if (!PyArg_ParseTuple(args, "y", &name))
		return NULL;
	return stat_result(module, mea_stat_name(name, &st), &st);
}

static int exec_module(PyObject *module)
{
	struct state *state = PyModule_GetState(module);

	state->errors = PyImport_ImportModule("mea_channel.errors");
	if (!state->errors || file_add_type(module) || add_operations(module, send_operations) ||
	    add_operations(module, receive_operations))
		return -1;
	if (member_add_functions(module) || object_add_operations(module) ||
	    lockable_add_types(module) || ring_add(module) ||
	    PyModule_AddFunctions(module, pool_functions))
		return -1;
	return add_constants(module);
}

static void free_module(void *module)
{
	struct state *state = PyModule_GetState(module);

	Py_CLEAR(state->errors);
}

static PyMethodDef methods[] = {
	{ "kind_name", py_kind_name, METH_VARARGS, NULL },
	{ "kind_parse", py_kind_parse, METH_VARARGS, NULL },
	{ "kind_traits", py_kind_traits, METH_VARARGS, NULL },
	{ "option_name", py_option_name, METH_VARARGS, NULL },
	{ "message_layout", py_message_layout, METH_VARARGS, NULL },
	{ "explain", py_explain, METH_VARARGS, NULL },
	{ "create", py_create, METH_VARARGS, NULL },
	{ "create_named", py_create_named, METH_VARARGS, NULL },
	{ "unlink", py_unlink, METH_VARARGS, NULL },
	{ "path", py_path, METH_VARARGS, NULL },
	{ "open", py_open, METH_VARARGS, NULL },
	{ "open_viewer", py_open_viewer, METH_VARARGS, NULL },
	{ "derive", py_derive, METH_VARARGS, NULL },
	{ "follow", py_follow, METH_VARARGS, NULL },
	{ "shutdown", py_shutdown, METH_VARARGS, NULL },
	{ "leave", py_leave, METH_VARARGS, NULL },
	{ "resize", py_resize, METH_VARARGS, NULL },
	{ "seek", py_seek, METH_VARARGS, NULL },
	{ "arm", py_arm, METH_VARARGS, NULL },
	{ "settings", py_settings, METH_VARARGS, NULL },
	{ "info", py_info, METH_NOARGS, NULL },
	{ "stat", py_stat, METH_VARARGS, NULL },
	{ "stat_fd", py_stat_fd, METH_VARARGS, NULL },
	{ "stat_name", py_stat_name, METH_VARARGS, NULL },
	{ 0 }
};

static PyModuleDef_Slot slots[] = {
	{ Py_mod_exec, exec_module },
#ifdef Py_mod_gil
	{ Py_mod_gil, Py_MOD_GIL_NOT_USED },
#endif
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
