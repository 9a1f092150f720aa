/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table of kinds, for the rules that all of them share. A new kind needs a
 * row in one of the lists, and nothing else.
 */
#ifndef SUPPORT_KINDS_H
#define SUPPORT_KINDS_H

#include "test.h"

/* The capacity of the rows that have one */
#define ROOM	4

#define DISRUPTOR_KINDS(fixture)						\
	ROW(fixture, disruptor_single, DISRUPTOR_SINGLE, ROOM,			\
	    .deserted = -ENOTCONN);						\
	ROW(fixture, disruptor_multi, DISRUPTOR_MULTI, ROOM,			\
	    .deserted = -ENOTCONN)

/* Kinds whose senders wait for room */
#define WAITING_KINDS(fixture)							\
	ROW(fixture, spsc, SPSC, ROOM, .deserted = -EPIPE);			\
	ROW(fixture, mpmc, MPMC, ROOM, .deserted = -EPIPE);			\
	ROW(fixture, ack, MPMC, ROOM, .deserted = -EPIPE,			\
	    .options = MEA_OPT_ACK);						\
	ROW(fixture, rendezvous, MPMC, RENDEZVOUS, .deserted = -EPIPE);		\
	ROW(fixture, backpressure, BROADCAST_BACKPRESSURE, ROOM,		\
	    .deserted = -ENOTCONN);						\
	DISRUPTOR_KINDS(fixture)

/* Kinds whose senders make room by evicting */
#define LOSSY_KINDS(fixture)							\
	ROW(fixture, drop_oldest, MPMC, ROOM, .deserted = -EPIPE,		\
	    .options = MEA_OPT_DROP_OLDEST);					\
	ROW(fixture, overflow, BROADCAST_OVERFLOW, ROOM);			\
	ROW(fixture, watch, WATCH, 1)

#define UNBOUNDED_KINDS(fixture)						\
	ROW(fixture, unbounded, MPMC, UNBOUNDED, .deserted = -EPIPE);		\
	ROW(fixture, broadcast_unbounded, BROADCAST_UNBOUNDED, UNBOUNDED,	\
	    .deserted = -ENOTCONN)

/* Kinds that carry many messages and can have a name */
#define LASTING_KINDS(fixture)							\
	WAITING_KINDS(fixture);							\
	LOSSY_KINDS(fixture);							\
	UNBOUNDED_KINDS(fixture)

#define ALL_KINDS(fixture)							\
	LASTING_KINDS(fixture);							\
	ROW(fixture, oneshot, ONESHOT, 1, .deserted = -EPIPE)

#define ROW(fixture, name, kind_, capacity_, ...)				\
	FIXTURE_VARIANT_ADD(fixture, name) {					\
		.kind = MEA_KIND_##kind_, .capacity = capacity_, __VA_ARGS__	\
	}

#define ROW_MAX_SIZE	64
#define ROW_CONFIG								\
	((struct mea_config){ .kind = variant->kind,				\
			      .options = variant->options,			\
			      .capacity = variant->capacity,			\
			      .max_size = ROW_MAX_SIZE })

/* A fixture whose tests get self->tx and self->rx of each kind in @rows */
#define KIND_FIXTURE(fixture, rows)						\
	FIXTURE(fixture) {							\
		int tx;								\
		int rx;								\
	};									\
	FIXTURE_VARIANT(fixture) {						\
		__u32 kind;							\
		__u32 capacity;							\
		__u32 options;							\
		int deserted;	/* a send once the last receiver has gone */	\
	};									\
	FIXTURE_SETUP(fixture)							\
	{									\
		struct pair p = channel(ROW_CONFIG);				\
										\
		self->tx = p.tx;						\
		self->rx = p.rx;						\
	}									\
	FIXTURE_TEARDOWN(fixture) {}						\
	rows(fixture)

/* Makes a message available without waiting: on a rendezvous, as an offer. */
static inline int supply(int tx, int n)
{
	int ret;

	if (stat_of(tx).config.capacity != RENDEZVOUS)
		return try_put(tx, n);
	offer_end(tx);
	ret = offer(tx, n);
	return ret == -EINPROGRESS ? 0 : ret;
}

/* Passes @first to @last through a channel, one at a time. */
static inline int relay(int tx, int rx, int first, int last)
{
	int ret = 0;

	for (int n = first; n <= last && !ret; n++)
		ret = supply(tx, n) ?: get_range(rx, n, n);
	offer_end(tx);
	return ret;
}

#endif
