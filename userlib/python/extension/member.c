// SPDX-License-Identifier: MIT
/* Getting a member of an object, and looking at one. */
#include "object.h"

static PyObject *new_fd(PyObject *module, int fd)
{
	return fd < 0 ? fail_object(module, fd) : PyLong_FromLong(fd);
}

static PyObject *py_kind_name(PyObject *Py_UNUSED(module), PyObject *args)
{
	unsigned int kind;

	if (!PyArg_ParseTuple(args, "I", &kind))
		return NULL;
	return Py_BuildValue("z", mea_object_kind_name(kind));
}

static PyObject *py_kind_parse(PyObject *Py_UNUSED(module), PyObject *args)
{
	const char *name;

	if (!PyArg_ParseTuple(args, "s", &name))
		return NULL;
	return PyLong_FromLong(mea_object_kind_parse(name));
}

static PyObject *py_create(PyObject *module, PyObject *args)
{
	struct mea_object_config config = { 0 };
	struct mea_access access;
	const char *name = NULL;

	if (!PyArg_ParseTuple(args, "(IIIK)|yiII", &config.kind, &config.count, &config.max_size,
			      &config.max_bytes, &name, &access.mode, &access.uid, &access.gid))
		return NULL;
	if (!name)
		return new_fd(module, mea_object_create(&config, 0).fd);
	if (PyTuple_GET_SIZE(args) != 5)
		return PyErr_Format(PyExc_TypeError, "a name needs a mode, a uid and a gid");
	return new_fd(module, mea_object_create_named(name, &config, &access).fd);
}

static PyObject *py_open(PyObject *module, PyObject *args)
{
	unsigned int rights;
	const char *name;

	if (!PyArg_ParseTuple(args, "yI", &name, &rights))
		return NULL;
	return new_fd(module, mea_object_open(name, rights, 0).fd);
}

static PyObject *py_clone(PyObject *module, PyObject *args)
{
	unsigned int drop;
	PyObject *file;
	int fd;

	if (!PyArg_ParseTuple(args, "O&I", to_file, &file, &drop))
		return NULL;
	return new_fd(module, USING(file, fd, mea_object_clone(any(fd), drop, 0).fd));
}

static PyObject *py_join(PyObject *module, PyObject *file)
{
	int fd;

	if (!to_file(file, &file))
		return NULL;
	return new_fd(module, USING(file, fd, mea_object_join(any(fd), 0).fd));
}

static PyObject *party_list(const struct mea_party *parties, unsigned int count)
{
	PyObject *list = PyList_New(count);

	for (unsigned int i = 0; list && i < count; i++) {
		const struct mea_party *party = &parties[i];
		PyObject *item = Py_BuildValue("IiIIKy#", party->flags, party->pid, party->uid,
					       party->count, party->age_ns,
					       party->flags & MEA_PARTY_KEY ? party->key : NULL,
					       (Py_ssize_t)party->key_size);

		if (item)
			PyList_SET_ITEM(list, i, item);
		else
			Py_CLEAR(list);
	}
	return list;
}

/* The sets of flags, the kind's name and the numbers, the holders and the waiters */
static PyObject *stat_result(PyObject *module, int err, const struct mea_object_stat *st,
			     const struct mea_party *holders, const struct mea_party *waiters)
{
	if (err)
		return fail_object(module, err);
	return Py_BuildValue("III(zKIIKIKIIIIIIIIKKKKK)NN", st->state, st->rights, st->member,
			     mea_object_kind_name(st->config.kind), st->id, st->config.count,
			     st->config.max_size, st->config.max_bytes, st->overhead, st->bytes,
			     st->members, st->participants, st->holders, st->waiters, st->permits,
			     st->available, st->held, st->keys, st->shortfall, st->version,
			     st->acquired, st->waited, st->abandoned,
			     party_list(holders, holders ? st->nr_holders : 0),
			     party_list(waiters, waiters ? st->nr_waiters : 0));
}

static PyObject *py_stat(PyObject *module, PyObject *file)
{
	struct mea_party *holders, *waiters;
	struct mea_object_stat st;
	PyObject *value;
	int fd, err;

	if (!to_file(file, &file))
		return NULL;
	holders = PyMem_New(struct mea_party, 2 * MEA_MAX_LISTED);
	if (!holders)
		return PyErr_NoMemory();
	waiters = holders + MEA_MAX_LISTED;
	err = USING(file, fd, mea_object_list(any(fd), &st, holders, waiters, MEA_MAX_LISTED));
	value = stat_result(module, err, &st, holders, waiters);
	PyMem_Free(holders);
	return value;
}

static PyObject *py_stat_name(PyObject *module, PyObject *args)
{
	struct mea_object_stat st;
	const char *name;

	if (!PyArg_ParseTuple(args, "y", &name))
		return NULL;
	return stat_result(module, mea_object_stat_name(name, &st), &st, NULL, NULL);
}

/* The kind's name, id, count and max_size of a descriptor that may be anything */
static PyObject *py_identify(PyObject *module, PyObject *args)
{
	struct mea_object_stat st;
	int fd, err;

	if (!PyArg_ParseTuple(args, "i", &fd))
		return NULL;
	err = mea_object_from_fd(fd).fd;
	if (err >= 0)
		err = mea_object_get_stat(any(fd), &st);
	if (err)
		return fail_object(module, err);
	return Py_BuildValue("zKII", mea_object_kind_name(st.config.kind), st.id, st.config.count,
			     st.config.max_size);
}

/* The little of STAT that properties need */
static PyObject *py_glance(PyObject *module, PyObject *file)
{
	struct mea_object_stat st;
	int fd, err;

	if (!to_file(file, &file))
		return NULL;
	err = USING(file, fd, mea_object_get_stat(any(fd), &st));
	if (err)
		return fail_object(module, err);
	return Py_BuildValue("III", st.state, st.member, st.available);
}

/* Whether this process holds something; true also if there are too many holders to tell. */
static PyObject *py_may_hold(PyObject *module, PyObject *file)
{
	struct mea_party holders[MEA_MAX_LISTED];
	struct mea_object_stat st;
	pid_t pid = getpid();
	int fd, err;

	if (!to_file(file, &file))
		return NULL;
	err = USING(file, fd, mea_object_list(any(fd), &st, holders, NULL, MEA_MAX_LISTED));
	if (err)
		return fail_object(module, err);
	for (unsigned int i = 0; i < st.nr_holders; i++)
		if (holders[i].pid == pid)
			Py_RETURN_TRUE;
	return PyBool_FromLong(st.holders > st.nr_holders);
}

static PyMethodDef functions[] = {
	{ "object_kind_name", py_kind_name, METH_VARARGS, NULL },
	{ "object_kind_parse", py_kind_parse, METH_VARARGS, NULL },
	{ "object_create", py_create, METH_VARARGS, NULL },
	{ "object_open", py_open, METH_VARARGS, NULL },
	{ "object_clone", py_clone, METH_VARARGS, NULL },
	{ "object_join", py_join, METH_O, NULL },
	{ "object_stat", py_stat, METH_O, NULL },
	{ "object_stat_name", py_stat_name, METH_VARARGS, NULL },
	{ "identify", py_identify, METH_VARARGS, NULL },
	{ "glance", py_glance, METH_O, NULL },
	{ "may_hold", py_may_hold, METH_O, NULL },
	{ 0 }
};

int member_add_functions(PyObject *module)
{
	return PyModule_AddFunctions(module, functions);
}
