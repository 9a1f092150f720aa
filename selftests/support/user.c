// SPDX-License-Identifier: GPL-2.0
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base.h"
#include "cleanup.h"
#include "user.h"

void become(uid_t uid)
{
	must(setresuid(ROOT, ROOT, ROOT));
	must(setgroups(0, NULL));
	must(setresgid(GID_OF(uid), GID_OF(uid), GID_OF(uid)));
	must(setresuid(uid, uid, ROOT));
	/* Or /proc/self would stay root's. */
	must(prctl(PR_SET_DUMPABLE, 1));
}

void drop_capability(int capability)
{
	struct __user_cap_header_struct header = {
		.version = _LINUX_CAPABILITY_VERSION_3,
	};
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3];

	must(syscall(SYS_capget, &header, data));
	data[CAP_TO_INDEX(capability)].effective &= ~CAP_TO_MASK(capability);
	must(syscall(SYS_capset, &header, data));
}

static void map_id(const char *path, unsigned int inside, unsigned int outside)
{
	char line[32];

	snprintf(line, sizeof(line), "%u %u 1", inside, outside);
	must(write_text(path, line));
}

void enter_user_namespace(uid_t uid, gid_t gid)
{
	uid_t outer_uid = geteuid();
	gid_t outer_gid = getegid();

	must(unshare(CLONE_NEWUSER));
	must(write_text("/proc/self/setgroups", "deny"));
	map_id("/proc/self/uid_map", uid, outer_uid);
	map_id("/proc/self/gid_map", gid, outer_gid);
}

void enter_sandbox(void)
{
	char root[] = "/dev/shm/sandbox.XXXXXX";

	if (!mkdtemp(root))
		die("mkdtemp: %m");
	remove_later(root);
	must(chroot(root));
	must(chdir("/"));
	must(setuid(BOB));
	must(close(control));
}
