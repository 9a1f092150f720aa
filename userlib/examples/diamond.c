// SPDX-License-Identifier: MIT
/*
 * A diamond on one mapped ring. Two processes journal and replicate each
 * payment side by side, and a third processes it only after both have.
 *
 *	          +-> journal ---+
 *	payments -+              +-> process
 *	          +-> replicate -+
 *
 * For a pipeline, give each follower one leader: the stage before it.
 */
#include <inttypes.h>
#include <mea_ring.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define PAYMENTS	1000
#define BATCH		8

enum { JOURNAL, REPLICATE, PROCESS, STAGES };

static int copies[PROCESS];	/* the journal's file and the replica's */
static uint64_t balance;

static bool stored(int stage, uint64_t seq, uint64_t amount)
{
	uint64_t copy;

	return pread(copies[stage], &copy, sizeof(copy), seq * sizeof(copy)) > 0 && copy == amount;
}

static void handle(int stage, uint64_t seq, const uint64_t *amount)
{
	if (stage != PROCESS) {
		if (pwrite(copies[stage], amount, sizeof(*amount), seq * sizeof(*amount)) < 0)
			err(1, "pwrite");
	} else if (stored(JOURNAL, seq, *amount) && stored(REPLICATE, seq, *amount)) {
		balance += *amount;
	} else {
		errx(1, "payment %" PRIu64 " came too early", seq);
	}
}

/* Returns how many payments there were. */
static uint64_t run_stage(int stage, struct mea_any_receiver rx)
{
	struct mea_ring_receiver *ring;
	uint64_t seq, total = 0;
	uint32_t len;
	int count;

	check(mea_ring_map_receiver(rx, MEA_RING_PHASED, &ring));
	while ((count = check(mea_ring_wait(ring, 64, MEA_FOREVER, &seq)))) {
		for (int i = 0; i < count; i++)
			handle(stage, seq + i, mea_ring_message(ring, seq + i, &len));
		mea_ring_release(ring, count);
		total += count;
	}
	mea_ring_unmap_receiver(ring);
	return total;
}

static void send_payments(struct mea_any_sender tx)
{
	struct mea_ring_sender *ring;
	struct mea_ring_batch claim;

	check(mea_ring_map_sender(tx, MEA_RING_BLOCK, &ring));
	for (uint64_t amount = 1; amount <= PAYMENTS;) {
		check(mea_ring_claim(ring, BATCH, MEA_FOREVER, &claim));
		for (uint32_t i = 0; i < claim.count; i++)
			*(uint64_t *)mea_ring_slot(ring, claim.seq + i) = amount++;
		check(mea_ring_publish(ring, &claim, sizeof(amount)));
	}
	mea_ring_unmap_sender(ring);
}

/* A child keeps only its own end, so that its death ends that and no other. */
static bool forked(int tx, const struct mea_any_receiver *stages, int own)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return false;
	if (own != STAGES)
		close(tx);
	for (int stage = 0; stage < STAGES; stage++)
		if (stage != own)
			close(stages[stage].fd);
	return true;
}

int main(void)
{
	struct mea_config config = mea_config_default(MEA_KIND_DISRUPTOR_SINGLE);
	struct mea_any_receiver stages[STAGES];
	struct mea_pair pair;
	uint64_t total;
	int status;

	config.capacity = 64;
	config.max_size = sizeof(uint64_t);
	config.options = MEA_OPT_FIXED_SIZE;
	check(mea_create(&config, NULL, 0, 0, &pair));
	stages[JOURNAL] = pair.rx;
	stages[REPLICATE] = mea_subscribe(pair.rx.fd, 0);
	stages[PROCESS] = mea_follow(stages, 2, 0);
	check(stages[PROCESS].fd);

	for (int stage = JOURNAL; stage <= REPLICATE; stage++) {
		FILE *file = tmpfile();

		if (!file)
			err(1, "tmpfile");
		copies[stage] = fileno(file);
		if (forked(pair.tx.fd, stages, stage))
			exit(run_stage(stage, stages[stage]) != PAYMENTS);
	}
	if (forked(pair.tx.fd, stages, STAGES)) {
		send_payments(pair.tx);
		exit(0);
	}
	close(pair.tx.fd);
	close(stages[JOURNAL].fd);
	close(stages[REPLICATE].fd);

	total = run_stage(PROCESS, stages[PROCESS]);
	while (wait(&status) > 0)
		if (status)
			errx(1, "a stage failed");
	printf("journaled %zu\n", (size_t)lseek(copies[JOURNAL], 0, SEEK_END) / sizeof(total));
	printf("replicated %zu\n", (size_t)lseek(copies[REPLICATE], 0, SEEK_END) / sizeof(total));
	printf("processed %" PRIu64 ", each after both; the balance is %" PRIu64 "\n",
	       total, balance);
	return 0;
}
