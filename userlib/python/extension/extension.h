/* SPDX-License-Identifier: MIT */
/* mea_channel._libmea: libmea's functions on plain descriptors. _libmea.pyi has their types. */
#ifndef MEA_EXTENSION_H
#define MEA_EXTENSION_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <mea.h>

extern PyMethodDef transfer_methods[];

/* Raises the exception for -errno, or for EOF if @ret is 0, and returns NULL. */
PyObject *fail(PyObject *module, int ret);

/* Raises Lagged and returns NULL. */
PyObject *fail_lagged(PyObject *module, uint64_t count);

/* @ret as an int, unless it is -errno */
PyObject *result(PyObject *module, int ret);

#endif /* MEA_EXTENSION_H */
