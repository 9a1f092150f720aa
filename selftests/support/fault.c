// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fault.h"
#include "message.h"

#define HALF	(NUMBER_SIZE / 2)

char *map_pages(int count)
{
	char *pages = mmap(NULL, count * getpagesize(), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		die("mmap: %m");
	return pages;
}

/* Writes the first half of @n to the end of a page, before an untouched one. */
static char *straddle(int n)
{
	char *buffer = map_pages(2) + getpagesize() - HALF;

	memcpy(buffer, &NUMBER(n), HALF);
	return buffer;
}

void *torn_buffer(void)
{
	char *buffer = straddle(0x7e7e7e7e);

	must(mprotect(buffer + HALF, getpagesize(), PROT_NONE));
	return buffer;
}

void *read_only(const void *data, size_t size)
{
	char *page = memcpy(map_pages(1), data, size);

	must(mprotect(page, getpagesize(), PROT_READ));
	return page;
}

static int hold_page(void *page)
{
	int uffd = must(syscall(SYS_userfaultfd, O_CLOEXEC));
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register range = {
		.range = { ptr(page), getpagesize() },
		.mode = UFFDIO_REGISTER_MODE_MISSING,
	};

	must(ioctl(uffd, UFFDIO_API, &api));
	must(ioctl(uffd, UFFDIO_REGISTER, &range));
	return uffd;
}

pid_t stall_begin(struct stall *stall, int n, int fd)
{
	int sockets[2];

	must(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	stall->n = n;
	stall->buffer = straddle(n);
	stall->pid = fork_with(ALL_FDS);
	if (!stall->pid) {
		/* Dirty the first half, which fork() has write-protected. */
		memcpy(stall->buffer, &NUMBER(n), HALF);
		pass_fd(sockets[1], hold_page(stall->buffer + HALF));
		keep_only(fd);
		return 0;
	}
	close(sockets[1]);
	stall->uffd = take_fd(sockets[0]);
	close(sockets[0]);
	return stall->pid;
}

void stall_await(struct stall *stall)
{
	struct uffd_msg event;

	must(read(stall->uffd, &event, sizeof(event)));
}

void unstall(struct stall *stall)
{
	char *page = memcpy(map_pages(1), &NUMBER(stall->n).complement, HALF);
	struct uffdio_copy copy = {
		.dst = ptr(stall->buffer + HALF),
		.src = ptr(page),
		.len = getpagesize(),
	};

	must(ioctl(stall->uffd, UFFDIO_COPY, &copy));
}
