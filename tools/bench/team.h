/* SPDX-License-Identifier: MIT */
/*
 * The processes of a run, and the clock around them.
 *
 * Members warm up and call team_ready(). Once all that must are ready and the
 * warm-up has arrived, the clock starts and they go on. It stops at the last
 * team_done() that is due. Members live until the run's process ends, so that
 * no exit is measured.
 */
#ifndef TEAM_H
#define TEAM_H

#include "bench.h"

#define TEAM_MAX	(2 * MAX_PEERS + 1)

/* What a receiver has had. Only it writes here, and no two share a cache line. */
struct tally {
	_Alignas(128) uint64_t count;
	uint64_t checksum;
};

extern struct tally *team_tallies;	/* MAX_PEERS of them */

static inline void team_count(size_t receiver, uint64_t count)
{
	__atomic_store_n(&team_tallies[receiver].count, count, __ATOMIC_RELEASE);
}

static inline uint64_t warm_up_count(uint64_t count)
{
	return count / 8 + 1;
}

/* Start a process that runs @member. */
void team_spawn(void (*member)(void *context, size_t index), void *context,
		size_t index);

/* The sum of the first @receivers counts */
uint64_t team_received(size_t receivers);

void team_ready(void);
void team_done(void);

/* What team_measure() waits for */
struct goal {
	size_t ready;		/* calls of team_ready() */
	uint64_t warm_up;	/* messages counted before the clock starts */
	size_t done;		/* calls of team_done() */
};

/* Report "ns" and "cpu_ns". A member that dies or a stall fails the run. */
void team_measure(const struct shape *shape, struct goal goal);

/* Measure a team of one, which must team_count() now and then. */
void team_solo(const struct shape *shape,
	       void (*member)(void *context, size_t index), void *context);

#endif
