// SPDX-License-Identifier: GPL-2.0
#include "base.h"
#include "channel.h"
#include "message.h"
#include "ring.h"

struct mea_ring_sender *map_tx(int fd, enum mea_ring_strategy strategy)
{
	struct mea_ring_sender *tx;

	must(mea_ring_map_sender((struct mea_any_sender){ fd }, strategy, &tx));
	return tx;
}

struct mea_ring_receiver *map_rx(int fd, enum mea_ring_strategy strategy)
{
	struct mea_ring_receiver *rx;

	must(mea_ring_map_receiver((struct mea_any_receiver){ fd }, strategy, &rx));
	return rx;
}

int map_fd(int fd, struct mea_ring_map_args *layout)
{
	layout->version = MEA_RING_VERSION;
	return call(fd, MEA_IOC_RING_MAP, layout);
}

int follow_all(int fd, const int *leaders, unsigned int count)
{
	struct mea_open_args args = { .nr_leaders = count };

	memcpy(args.leaders, leaders, count * sizeof(*leaders));
	return call(fd, MEA_IOC_SUBSCRIBE, &args);
}

static void write_numbers(struct mea_ring_sender *tx, struct mea_ring_batch claim, int n)
{
	for (__u32 i = 0; i < claim.count; i++, n++)
		*(struct number *)mea_ring_slot(tx, claim.seq + i) = NUMBER(n);
}

struct mea_ring_batch claim_numbers(struct mea_ring_sender *tx, int count, int first)
{
	struct mea_ring_batch claim;

	must(mea_ring_claim(tx, count, MEA_NO_WAIT, &claim));
	write_numbers(tx, claim, first);
	return claim;
}

int publish(struct mea_ring_sender *tx, struct mea_ring_batch claim)
{
	return mea_ring_publish(tx, &claim, NUMBER_SIZE);
}

int ring_put(struct mea_ring_sender *tx, int n, __u64 deadline)
{
	struct mea_ring_batch claim;
	int err = mea_ring_claim(tx, 1, deadline, &claim);

	if (err)
		return err;
	write_numbers(tx, claim, n);
	return publish(tx, claim);
}

int ring_get(struct mea_ring_receiver *rx, __u64 deadline)
{
	const void *data;
	uint64_t seq;
	uint32_t len;
	int n = mea_ring_wait(rx, 1, deadline, &seq);

	if (n <= 0)
		return n ?: END;
	data = mea_ring_message(rx, seq, &len);
	n = decode(data, len);
	must(mea_ring_release(rx, 1));
	return n;
}

int rounds(int count)
{
	return on_debug_kernel() ? count / 10 : count;
}
