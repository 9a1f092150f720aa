// SPDX-License-Identifier: GPL-2.0
/* Calls that map a disruptor's ring, and follow or break its protocol. */
#include <sys/mman.h>

#include "call.h"

static long map_at(struct context *c, struct object *map, size_t offset, size_t size,
		   int protection, int flags)
{
	if (offset + size > RING_STRIDE)
		return -E2BIG;
	return FAULTY(c, (long)mmap(map->ring + offset, size, protection, flags | MAP_FIXED,
				    map->fd, offset));
}

static long map_own(struct context *c, struct object *map)
{
	return map_at(c, map, map->layout.own, map->layout.own_size, PROT_READ | PROT_WRITE,
		      MAP_SHARED);
}

long do_map(struct context *c)
{
	struct object *map, *ep = pick_object(c, ENDPOINT, is_ring);
	struct mea_ring_map_args *args = room(c, ARGS, sizeof(*args));
	long ret;

	if (!ep)
		return IDLE;
	args->version = MEA_RING_VERSION;
	ret = request(c, ep->fd, MEA_IOC_RING_MAP, args);
	map = add_object(RING_FILE, ret, &ep->config);
	if (!map || !args->size || CHANCE(c, 10))
		return ret;

	map->layout = *args;
	map_at(c, map, 0, args->size, PROT_READ, MAP_SHARED);
	return map_own(c, map);
}

long do_remap(struct context *c)
{
	struct object *map = pick_object(c, RING_FILE, NULL);
	size_t offset, size;
	char *at;

	if (!map)
		return IDLE;
	offset = map->layout.own + PAGE * PICK(c, 0, 0, 0, 1, 2);
	offset = PICK(c, offset, offset, offset, 0, map->layout.size);
	size = PICK(c, PAGE, PAGE, 2 * PAGE, map->layout.own_size, map->layout.size);
	if (offset + 2 * size > RING_STRIDE)
		return IDLE;
	at = map->ring + offset;

	switch (UPTO(c, 8)) {
	case 0:
		return map_own(c, map);
	case 1:
		return map_at(c, map, offset, size, UPTO(c, 8),
			      PICK(c, MAP_SHARED, MAP_SHARED | MAP_POPULATE, MAP_PRIVATE));
	case 2:
		return FAULTY(c, mprotect(at, size, UPTO(c, 4)));
	case 3:
		return FAULTY(c, (long)mremap(at, size, size + MAYBE(c, 4, PAGE),
					      MREMAP_MAYMOVE | MREMAP_FIXED, at + size));
	case 4:
		return sys(madvise(at, size, PICK(c, MADV_DONTNEED, MADV_DOFORK, MADV_RANDOM,
						  MADV_REMOVE, MADV_POPULATE_WRITE)));
	default:
		return FAULTY(c, munmap(at, size));
	}
}

static __u64 wild(struct context *c, __u64 near)
{
	struct random *random = dice(c);

	switch (below(random, 4)) {
	case 0:
		return random_next(random);
	case 1:
		return near ^ 1ULL << below(random, 64);
	case 2:
		return -(__u64)below(random, 3);
	default:
		return near + below(random, 40) - 20;
	}
}

static void store_cursor(struct context *c, struct object *map)
{
	struct mea_ring_cursor *cursor = (void *)(map->ring + map->layout.own);

	if (CHANCE(c, 8))
		cursor->skipped = wild(c, cursor->skipped);
	cursor->next = CHANCE(c, 5) ? wild(c, cursor->next) : cursor->next + 1;
}

/* Claims, publishes or abandons the next slot or one near it, or writes nonsense. */
static void store_word(struct context *c, struct object *map)
{
	const struct mea_ring_control *ring = (void *)map->ring;
	__u32 capacity = map->config.capacity > MEA_CAPACITY_MAX ? 1024 : map->config.capacity;
	__u64 *words = (void *)(map->ring + map->layout.words), seq, word;
	__u32 claim = MEA_SLOT_CLAIMED | map->layout.id << MEA_SLOT_OWNER_SHIFT;
	__u32 stride = map->layout.slot_stride;

	if (map->seq < ring->head)
		map->seq = ring->head;
	seq = CHANCE(c, 3) ? map->seq + UPTO(c, 6) - 4 : map->seq++;
	word = (seq / capacity + 1) << MEA_SLOT_LAP_SHIFT;
	word |= PICK(c, 1, 1, 1, map->config.max_size, map->config.max_size + 1, stride + 1, 0,
		     claim, claim, claim + 1, claim + capacity - 1, claim + capacity);
	words[seq % capacity] = CHANCE(c, 6) ? wild(c, word) : word;
}

long do_store(struct context *c)
{
	struct object *map = pick_object(c, RING_FILE, NULL);

	if (!map || !map->layout.size || map->layout.size > RING_STRIDE || !map->config.capacity)
		return IDLE;
	if (map->layout.own == map->layout.words)
		store_word(c, map);
	else
		store_cursor(c, map);
	return 0;
}

long do_bell(struct context *c)
{
	struct object *ep = pick_object(c, ENDPOINT, is_ring);

	return ep ? request(c, ep->fd, MEA_IOC_RING_BELL, room(c, ARGS, 0)) : IDLE;
}

long do_ring_wait(struct context *c)
{
	struct mea_ring_wait_args *args = room(c, ARGS, sizeof(*args));
	struct object *ep = pick_object(c, ENDPOINT, is_ring);

	if (!ep)
		return IDLE;
	args->count = ep->type == SENDER ? PICK(c, 1, 2, ep->config.capacity) : 1;
	args->flags = patient(c) ? 0 : MEA_RING_WAIT_NONBLOCK;
	args->deadline_ns = deadline(c);
	return request(c, ep->fd, MEA_IOC_RING_WAIT, args);
}

long do_abandon(struct context *c)
{
	struct mea_ring_abandon_args *args = room(c, ARGS, sizeof(*args));
	struct object *ep = pick_object(c, SENDER, is_ring);
	struct object *map = pick_object(c, RING_FILE, NULL);

	if (!ep || !map)
		return IDLE;
	args->seq = CHANCE(c, 8) ? wild(c, map->seq) : map->seq - 1 - UPTO(c, 3);
	return request(c, ep->fd, MEA_IOC_RING_ABANDON, args);
}
