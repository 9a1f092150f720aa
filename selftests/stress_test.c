// SPDX-License-Identifier: GPL-2.0
/* Processes that race, stop and die must lose no message and no wake-up. */
#include "stress/stress.h"
#include "support/soak.h"

#define MIN_KILLS	10

FIXTURE(stress) {};
FIXTURE_SETUP(stress) {}
FIXTURE_TEARDOWN(stress) {}

FIXTURE_VARIANT(stress) {
	__u32 kind;
	__u32 capacity;		/* DEFAULT stands for a small number */
	__u32 options;
};

#define ON(name, kind_, capacity_, options_)				\
	FIXTURE_VARIANT_ADD(stress, name) {				\
		.kind = MEA_KIND_##kind_, .capacity = capacity_,	\
		.options = options_,					\
	}

ON(oneshot, ONESHOT, 1, 0);
ON(spsc, SPSC, DEFAULT, 0);
ON(mpmc, MPMC, DEFAULT, 0);
ON(ack, MPMC, DEFAULT, MEA_OPT_ACK);
ON(drop_oldest, SPMC, DEFAULT, MEA_OPT_DROP_OLDEST);
ON(unbounded, MPSC, UNBOUNDED, 0);
ON(rendezvous, MPMC, RENDEZVOUS, 0);
ON(overflow, BROADCAST_OVERFLOW, DEFAULT, 0);
ON(backpressure, BROADCAST_BACKPRESSURE, DEFAULT, 0);
ON(broadcast_unbounded, BROADCAST_UNBOUNDED, UNBOUNDED, 0);
ON(watch, WATCH, 1, 0);

/* A round that goes wrong ends the test itself. */
TEST_F(stress, accounts_for_everything)
{
	struct mea_config config = {
		.kind = variant->kind,
		.capacity = variant->capacity,
		.options = variant->options,
	};
	__u64 deadline = soak_deadline(_metadata), seed = first_seed();
	struct totals totals = {};

	stress_init();
	for (int i = 0; totals.kills < MIN_KILLS || now_ns() < deadline; i++)
		run_round(seed + i, config, &totals);
	ASSERT_GT(totals.messages, 0);
	printf("# MEA_SEED=%llu: %ld kills, %ld messages\n", seed, totals.kills,
	       totals.messages);
	fflush(stdout);
}

TEST_MAIN
