// SPDX-License-Identifier: MIT
/* Usage: uring NODE. Without libmea: a read waits in the ring for each write. */
#include <fcntl.h>
#include <liburing.h>
#include <stdio.h>

#include "check.h"

enum { READ, WRITE };

static void exchange(struct io_uring *ring, int tx, int rx, const char *text)
{
	struct io_uring_sqe *sqe;
	struct io_uring_cqe *cqe;
	char buf[64];

	sqe = io_uring_get_sqe(ring);
	io_uring_prep_read(sqe, rx, buf, sizeof(buf), 0);
	io_uring_sqe_set_data64(sqe, READ);
	sqe = io_uring_get_sqe(ring);
	io_uring_prep_write(sqe, tx, text, strlen(text), 0);
	io_uring_sqe_set_data64(sqe, WRITE);
	check(io_uring_submit(ring));

	for (int pending = 2; pending; pending--) {
		check(io_uring_wait_cqe(ring, &cqe));
		check(cqe->res);
		if (io_uring_cqe_get_data64(cqe) == READ)
			printf("received %.*s\n", cqe->res, buf);
		io_uring_cqe_seen(ring, cqe);
	}
}

int main(int argc, char **argv)
{
	struct io_uring ring;
	int tx, rx;

	if (argc != 2)
		errx(2, "usage: uring NODE");
	rx = open(argv[1], O_RDONLY | O_CLOEXEC);
	tx = open(argv[1], O_WRONLY | O_CLOEXEC);
	if (rx < 0 || tx < 0)
		err(1, "%s", argv[1]);

	check(io_uring_queue_init(2, &ring, 0));
	exchange(&ring, tx, rx, "one");
	exchange(&ring, tx, rx, "two");
	io_uring_queue_exit(&ring);
	return 0;
}
