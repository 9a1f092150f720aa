// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base.h"
#include "uring.h"

#define ENTRIES	8

#define SQ(ring, field)	((__u32 *)((ring)->rings + (ring)->params.sq_off.field))
#define CQ(ring, field)	((__u32 *)((ring)->rings + (ring)->params.cq_off.field))

static void *map(struct uring *ring, size_t size, off_t offset)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
			    ring->fd, offset);

	if (memory == MAP_FAILED)
		die("mapping an io_uring: %m");
	return memory;
}

static void enter(struct uring *ring, int submit, int wait)
{
	must(syscall(SYS_io_uring_enter, ring->fd, submit, wait,
		     IORING_ENTER_GETEVENTS, NULL, 0));
}

void uring_init(struct uring *ring)
{
	*ring = (struct uring){};
	ring->fd = must(syscall(SYS_io_uring_setup, ENTRIES, &ring->params));
	/* Both rings are in one mapping, which ends with the submissions. */
	ring->rings = map(ring, ring->params.sq_off.array + ENTRIES * sizeof(__u32),
			  IORING_OFF_SQ_RING);
	ring->sqes = map(ring, ENTRIES * sizeof(*ring->sqes), IORING_OFF_SQES);
}

void uring_submit(struct uring *ring, int opcode, int fd, const void *addr,
		  unsigned int len)
{
	__u32 tail = *SQ(ring, tail), index = tail % ENTRIES;

	ring->sqes[index] = (struct io_uring_sqe){
		.opcode = opcode, .fd = fd, .addr = ptr(addr), .len = len,
	};
	SQ(ring, array)[index] = index;
	__atomic_store_n(SQ(ring, tail), tail + 1, __ATOMIC_RELEASE);
	enter(ring, 1, 0);
}

bool uring_done(struct uring *ring)
{
	enter(ring, 0, 0);
	return __atomic_load_n(CQ(ring, tail), __ATOMIC_ACQUIRE) != *CQ(ring, head);
}

int uring_result(struct uring *ring)
{
	struct io_uring_cqe *cqes = (void *)CQ(ring, cqes);
	__u32 head = *CQ(ring, head);
	int result;

	while (!uring_done(ring))
		enter(ring, 0, 1);
	result = cqes[head & *CQ(ring, ring_mask)].res;
	__atomic_store_n(CQ(ring, head), head + 1, __ATOMIC_RELEASE);
	return result;
}

int uring_workers(void)
{
	return count_entries("/proc/self/task") - 1;
}
