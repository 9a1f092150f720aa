/* SPDX-License-Identifier: GPL-2.0 */
/* Just enough io_uring, through raw system calls. */
#ifndef SUPPORT_URING_H
#define SUPPORT_URING_H

#include <linux/io_uring.h>
#include <stdbool.h>

struct uring {
	int fd;
	struct io_uring_params params;
	char *rings;
	struct io_uring_sqe *sqes;
};

void uring_init(struct uring *ring);
/* Submits one operation; a read or write uses no file offset. */
void uring_submit(struct uring *ring, int opcode, int fd, const void *addr,
		  unsigned int len);
bool uring_done(struct uring *ring);
/* Waits for the next completion and returns its result. */
int uring_result(struct uring *ring);
/* The worker threads of this process, which must have no other threads */
int uring_workers(void);

#endif
