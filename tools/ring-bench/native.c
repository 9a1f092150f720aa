// SPDX-License-Identifier: MIT
/*
 * native mea|ck BATCH COUNT spin|yield CPU CPU...: print messages a second, with
 * the receiver on the first CPU and a sender on each of the others.
 *
 * libmea's ring runs here over plain memory, laid out as the kernel would with
 * one receiver. Nobody sleeps, so it never misses the kernel. As in Lmax.java,
 * senders write all 64 bytes of a message and the receiver adds all of them up.
 */
#include <ck_ring.h>
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "ring.h"

#define CAPACITY	4096
#define WORDS		8
#define MAX_SENDERS	8
#define PAGE		4096
#define CK_PAUSES	16	/* between polls, as many as libmea's */

struct message {
	uint64_t words[WORDS];
};

CK_RING_PROTOTYPE(message, message)

static uint64_t senders, batch, each;
static bool yields;
static char **cpus, *memory;
static pthread_barrier_t start_line;
static struct ck_ring ck __attribute__((aligned(128)));

static void take_place(size_t thread)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(atoi(cpus[thread]), &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %s", cpus[thread]);
	pthread_barrier_wait(&start_line);
}

static void fill(struct message *message, uint64_t number)
{
	for (int i = 0; i < WORDS; i++)
		message->words[i] = number + i;
}

static uint64_t add_up(const struct message *message)
{
	uint64_t sum = 0;

	for (int i = 0; i < WORDS; i++)
		sum += message->words[i];
	return sum;
}

enum {
	CURSORS_AT = PAGE,
	WORDS_AT = CURSORS_AT + PAGE,
	DATA_AT = WORDS_AT + CAPACITY * sizeof(uint64_t),
	SIZE = DATA_AT + CAPACITY * sizeof(struct message),
};

static struct mea_ring_setup setup(uint32_t id, size_t own)
{
	return (struct mea_ring_setup){
		.config.kind = senders > 1 ? MEA_KIND_DISRUPTOR_MULTI : MEA_KIND_DISRUPTOR_SINGLE,
		.config.capacity = CAPACITY,
		.config.max_size = sizeof(struct message),
		.layout = {
			.id = id, .cursor_stride = PAGE, .slot_stride = sizeof(struct message),
			.cursors = CURSORS_AT, .words = WORDS_AT, .data = DATA_AT, .own = own,
		},
		.view = memory,
		.own = memory + own,
		.fd = -1,
		.strategy = yields ? MEA_RING_YIELD : MEA_RING_SPIN,
	};
}

static inline __attribute__((always_inline)) void mea_send_all(uint32_t owner, uint32_t size)
{
	struct mea_ring_setup how = setup(owner, WORDS_AT);
	struct mea_ring_batch claim;
	struct mea_ring_sender tx;

	mea_ring_init_sender(&tx, &how);
	for (uint64_t n = 0, end = each; n < end; n += size) {
		if (mea_ring_claim(&tx, size, MEA_FOREVER, &claim))
			errx(1, "a claim failed");
		for (uint32_t i = 0; i < size; i++)
			fill(mea_ring_slot(&tx, claim.seq + i), n + i);
		mea_ring_publish(&tx, &claim, sizeof(struct message));
	}
}

static void *mea_sender(void *index)
{
	take_place((uintptr_t)index);
	if (batch == 1)
		mea_send_all((uintptr_t)index, 1);
	else
		mea_send_all((uintptr_t)index, batch);
	return NULL;
}

static uint64_t mea_receiver(void)
{
	struct mea_ring_setup how = setup(0, CURSORS_AT);
	struct mea_ring_receiver rx;
	uint64_t sum = 0, seq;
	uint32_t len;

	mea_ring_init_receiver(&rx, &how);
	for (uint64_t left = senders * each; left;) {
		int count = mea_ring_wait(&rx, CAPACITY / 4, MEA_FOREVER, &seq);

		if (count <= 0)
			errx(1, "a wait failed");
		for (int i = 0; i < count; i++)
			sum += add_up(mea_ring_message(&rx, seq + i, &len));
		mea_ring_release(&rx, count);
		left -= count;
	}
	return sum;
}

static void ck_wait(void)
{
	if (yields)
		sched_yield();
	for (int i = 0; !yields && i < CK_PAUSES; i++)
		ck_pr_stall();
}

/* ck_ring has no batches. Its senders fill in place too. */
static void *ck_sender(void *index)
{
	struct message *slots = (struct message *)(memory + DATA_AT), *slot;
	bool alone = senders == 1;
	unsigned int ticket = 0;

	take_place((uintptr_t)index);
	for (uint64_t n = 0, end = each; n < end; n++) {
		while (!(slot = alone ? ck_ring_enqueue_reserve_spsc_message(&ck, slots) :
					ck_ring_enqueue_reserve_mpsc_message(&ck, slots, &ticket)))
			ck_wait();
		fill(slot, n);
		if (alone)
			ck_ring_enqueue_commit_spsc(&ck);
		else
			ck_ring_enqueue_commit_mpsc(&ck, ticket);
	}
	return NULL;
}

static uint64_t ck_receiver(void)
{
	struct message *slots = (struct message *)(memory + DATA_AT), message;
	uint64_t sum = 0;

	/* With one consumer, the spsc and mpsc dequeues are the same function. */
	for (uint64_t left = senders * each; left; left--) {
		while (!ck_ring_dequeue_spsc_message(&ck, slots, &message))
			ck_wait();
		sum += add_up(&message);
	}
	return sum;
}

static double run(bool mea)
{
	struct mea_ring_control *control = (struct mea_ring_control *)memory;
	pthread_t threads[MAX_SENDERS];
	uint64_t start, sum;

	memset(memory, 0, SIZE);
	control->members = 1;
	control->places[0].end = UINT64_MAX;
	ck_ring_init(&ck, CAPACITY);

	pthread_barrier_init(&start_line, NULL, senders + 1);
	for (uintptr_t i = 0; i < senders; i++)
		if (pthread_create(&threads[i], NULL, mea ? mea_sender : ck_sender, (void *)(i + 1)))
			errx(1, "cannot start a thread");
	take_place(0);
	start = mea_deadline_in(0);
	sum = mea ? mea_receiver() : ck_receiver();
	for (size_t i = 0; i < senders; i++)
		pthread_join(threads[i], NULL);
	if (sum != senders * WORDS * (each * (each + WORDS - 2) / 2))
		errx(1, "a message was lost or changed");
	return senders * each * 1e9 / (mea_deadline_in(0) - start);
}

int main(int argc, char **argv)
{
	if (argc < 7)
		errx(2, "usage: native mea|ck BATCH COUNT spin|yield CPU CPU...");
	cpus = argv + 5;
	senders = argc - 6;
	batch = strtoul(argv[2], NULL, 10);
	if (senders > MAX_SENDERS || !batch || batch > CAPACITY)
		errx(2, "1 to %d senders, and batches of 1 to %d", MAX_SENDERS, CAPACITY);
	each = strtoull(argv[3], NULL, 10) / senders / batch * batch;
	yields = !strcmp(argv[4], "yield");

	memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		err(1, "mmap");
	printf("%.0f\n", run(!strcmp(argv[1], "mea")));
	return 0;
}
