// SPDX-License-Identifier: GPL-2.0
/* Random sequences of calls must do to the module what they do to a model. */
#include "model/op.h"
#include "support/soak.h"

#define MIN_SEQUENCES	3

FIXTURE(model) {};
FIXTURE_SETUP(model) {}
FIXTURE_TEARDOWN(model) {}

FIXTURE_VARIANT(model) {
	__u32 kind;		/* MPMC stands for every queue */
	__u32 capacity;		/* DEFAULT stands for any number */
	__u32 options;		/* others are added at random */
};

#define LIKE(name, kind_, capacity_, options_)				\
	FIXTURE_VARIANT_ADD(model, name) {				\
		.kind = MEA_KIND_##kind_, .capacity = capacity_,	\
		.options = options_,					\
	}

LIKE(oneshot, ONESHOT, 1, 0);
LIKE(bounded, MPMC, DEFAULT, 0);
LIKE(ack, MPMC, DEFAULT, MEA_OPT_ACK);
LIKE(attachments, MPMC, DEFAULT, MEA_OPT_ATTACHMENTS);
LIKE(unbounded, MPMC, UNBOUNDED, 0);
LIKE(rendezvous, MPMC, RENDEZVOUS, 0);
LIKE(overflow, BROADCAST_OVERFLOW, DEFAULT, 0);
LIKE(backpressure, BROADCAST_BACKPRESSURE, DEFAULT, 0);
LIKE(broadcast_unbounded, BROADCAST_UNBOUNDED, UNBOUNDED, 0);
LIKE(watch, WATCH, 1, 0);

TEST_F(model, agrees)
{
	struct mea_config like = {
		.kind = variant->kind,
		.capacity = variant->capacity,
		.options = variant->options,
	};
	__u64 deadline = soak_deadline(_metadata), seed = first_seed();
	long operations = 0;

	world_init();
	for (int i = 0; i < MIN_SEQUENCES || now_ns() < deadline; i++) {
		long made = run_sequence(seed + i, &like);

		ASSERT_GT(made, 0);
		operations += made;
	}
	printf("# MEA_SEED=%llu: %ld operations\n", seed, operations);
	fflush(stdout);
}

TEST_MAIN
