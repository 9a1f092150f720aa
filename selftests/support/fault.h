/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Buffers for one number whose first half is ordinary memory, so that a copy
 * has begun by the time it faults.
 */
#ifndef SUPPORT_FAULT_H
#define SUPPORT_FAULT_H

#include "peer.h"

/* Private and untouched */
char *map_pages(int count);

/* Its second half can never be touched. */
void *torn_buffer(void);
/* A copy of @data that cannot be written */
void *read_only(const void *data, size_t size);

struct stall {
	pid_t pid;
	void *buffer;
	int n;
	int uffd;
};

/*
 * Like SPAWN(), and waits until the child is held in a page fault on the second
 * half of @stall->buffer, which holds the number @n.
 */
#define STALL(stall, n, fd, result) do {				\
	if (!stall_begin(stall, n, fd))					\
		exit_with(result);					\
	stall_await(stall);						\
} while (0)
pid_t stall_begin(struct stall *stall, int n, int fd);
void stall_await(struct stall *stall);

/* Lets the child go on. */
void unstall(struct stall *stall);

#endif
