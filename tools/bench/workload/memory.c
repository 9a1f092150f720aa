// SPDX-License-Identifier: MIT
/* What a memory cgroup is charged for idle links, and for queued messages */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "message.h"
#include "workload.h"

#define CGROUP_ROOT	"/sys/fs/cgroup"

static char cgroup[64];

static int open_in(const char *directory, const char *name, int flags)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	fd = open(path, flags);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void set(const char *directory, const char *name, const char *value)
{
	int fd = open_in(directory, name, O_WRONLY);

	if (write(fd, value, strlen(value)) < 0)
		err(1, "writing %s to %s/%s", value, directory, name);
	close(fd);
}

static int64_t charged(void)
{
	int fd = open_in(cgroup, "memory.current", O_RDONLY);
	char text[32] = "";

	CHECK(read(fd, text, sizeof(text) - 1));
	close(fd);
	return strtoll(text, NULL, 10);
}

/* Run @use in a process and a cgroup of its own. */
static void measure(const struct transport *transport, const struct shape *shape,
		    int64_t (*use)(const struct transport *, const struct shape *))
{
	int64_t *bytes = allocate_shared(1, sizeof(*bytes));
	int status;

	require_pair(transport, shape);
	set(CGROUP_ROOT, "cgroup.subtree_control", "+memory");
	snprintf(cgroup, sizeof(cgroup), CGROUP_ROOT "/mea-bench.%d", getpid());
	CHECK(mkdir(cgroup, 0755));
	if (!CHECK(fork())) {
		set(cgroup, "cgroup.procs", "0");
		*bytes = use(transport, shape);
		_exit(0);
	}
	CHECK(wait(&status));
	CHECK(rmdir(cgroup));
	if (status)
		exit(1);
	if (*bytes <= 0)
		errx(1, "the cgroup was charged nothing; is the count too small?");
	report("count", shape->count);
	report("bytes", *bytes);
}

static int64_t hold_links(const struct transport *transport, const struct shape *shape)
{
	int64_t before = charged();
	int fds[2];

	for (size_t i = 0; i < shape->count; i++)
		transport->pair(shape, fds);
	return charged() - before;
}

void run_idle(const struct transport *transport, const struct shape *shape)
{
	measure(transport, shape, hold_links);
}

static int64_t hold_messages(const struct transport *transport, const struct shape *shape)
{
	struct link *link = link_create(transport, shape);
	int64_t bytes = -charged();

	/* With nobody else to wait for, a wait would be for ever. */
	CHECK(fcntl(link->fds[SENDER], F_SETFL, O_NONBLOCK));
	CHECK(fcntl(link->fds[RECEIVER], F_SETFL, O_NONBLOCK));

	link_open(link, SENDER, 0);
	for (uint64_t id = 1; id <= shape->count; id++) {
		message_stamp(link->buffers, id);
		link_send(link, link->buffers, 1);
	}
	bytes += charged();

	link_open(link, RECEIVER, 0);
	for (uint64_t id = 1; id <= shape->count; id++) {
		transport->receive(link);
		message_expect(link->received, shape->size, id);
	}
	return bytes;
}

void run_queued(const struct transport *transport, const struct shape *shape)
{
	measure(transport, shape, hold_messages);
}
