/* SPDX-License-Identifier: GPL-2.0 */
/* A memory cgroup that lasts as long as the test. */
#ifndef SUPPORT_CGROUP_H
#define SUPPORT_CGROUP_H

#define CGROUP	"/sys/fs/cgroup/mea-selftest"

/* Needs root. The next two then work for any user, and with the cgroup full. */
void make_cgroup(void);
void enter_cgroup(void);
void leave_cgroup(void);

long cgroup_memory(void);

#endif
