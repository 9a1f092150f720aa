// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base.h"
#include "cgroup.h"
#include "cleanup.h"

static int inside, outside;

void make_cgroup(void)
{
	must(write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory"));
	must(mkdir(CGROUP, 0755));
	remove_later(CGROUP);
	inside = must(open(CGROUP "/cgroup.procs", O_WRONLY));
	outside = must(open("/sys/fs/cgroup/cgroup.procs", O_WRONLY));
}

void enter_cgroup(void)
{
	must(write(inside, "0", 1));
}

void leave_cgroup(void)
{
	must(write(outside, "0", 1));
}

long cgroup_memory(void)
{
	return atol(read_text(CGROUP "/memory.current"));
}
