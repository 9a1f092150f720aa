/* SPDX-License-Identifier: GPL-2.0 */
/*
 * After each test, however it ended, the harness's own process kills the test's
 * children and undoes what the test registered here.
 */
#ifndef SUPPORT_CLEANUP_H
#define SUPPORT_CLEANUP_H

#include <mea_channel.h>

/* To be called once, before the harness runs. */
void cleanup_init(void);

/* The control device, which every process of a test inherits */
extern int control;

void unlink_later(const struct mea_unlink_args *name);
void remove_later(const char *path);

/* Writes a setting in sysfs or debugfs, for the length of the test. */
void override(const char *path, const char *value);
void set_parameter(const char *name, unsigned long long value);

#endif
