// SPDX-License-Identifier: MIT
/*
 * One sender streams the file's lines through a mapped ring. Halfway, another
 * claims a slot and never publishes it, which holds up everything behind it.
 */
#include <mea_ring.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "demo.h"

#define CAPACITY	16
#define MESSAGES	1000
#define NS_PER_S	UINT64_C(1000000000)

struct stream {
	const struct text *text;
	struct mea_pair ring;
	size_t next, end;	/* the messages for a sender to send */
};

static void send_lines(void *context, size_t index)
{
	const struct stream *stream = context;
	struct mea_ring_batch claim;
	struct mea_ring_sender *tx;

	(void)index;
	close(stream->ring.rx.fd);
	must(mea_ring_map_sender(stream->ring.tx, MEA_RING_BLOCK, &tx), "mapping");
	for (size_t n = stream->next; n < stream->end; n++) {
		size_t len;
		const char *line = text_line(stream->text, n % stream->text->lines, &len);

		must(mea_ring_claim(tx, 1, MEA_FOREVER, &claim), "claiming");
		memcpy(mea_ring_slot(tx, claim.seq), line, len);
		must(mea_ring_publish(tx, &claim, len), "publishing");
	}
}

static void claim_and_hang(void *context, size_t index)
{
	const struct stream *stream = context;
	struct mea_ring_batch claim;
	struct mea_ring_sender *tx;

	(void)index;
	must(mea_ring_map_sender(stream->ring.tx, MEA_RING_BLOCK, &tx), "mapping");
	must(mea_ring_claim(tx, 1, MEA_FOREVER, &claim), "claiming");
	*(char *)mea_ring_slot(tx, claim.seq) = '?';
	pause();
}

static void receive_lines(struct stream *stream, struct mea_ring_receiver *rx, size_t end)
{
	for (; stream->next < end; stream->next++) {
		size_t len;
		const char *line = text_line(stream->text, stream->next % stream->text->lines, &len);
		const void *data;
		uint32_t got;
		uint64_t seq;

		if (!must(mea_ring_wait(rx, 1, mea_deadline_in(30 * NS_PER_S), &seq), "waiting"))
			errx(1, "FAILED: the stream ended early");
		data = mea_ring_message(rx, seq, &got);
		if (got != len || memcmp(data, line, len))
			errx(1, "FAILED: a line arrived changed");
		mea_ring_release(rx, 1);
	}
}

static struct mea_stat await_claimed(const struct stream *stream, uint64_t slots)
{
	struct mea_stat stat;

	while (!must(mea_get_stat(stream->ring.rx.fd, &stat), "stat") && stat.claimed < slots)
		usleep(1000);
	return stat;
}

void scene_ring(const struct text *text)
{
	struct mea_config config = mea_config_default(MEA_KIND_DISRUPTOR_MULTI);
	struct stream stream = { .text = text, .end = MESSAGES / 2 };
	struct mea_ring_receiver *rx;
	struct mea_stat stat;
	uint64_t start;

	config.capacity = CAPACITY;
	config.max_size = text->longest;
	stream.ring = create_channel(&config);
	must(mea_ring_map_receiver(stream.ring.rx, MEA_RING_BLOCK, &rx), "mapping");
	spawn(send_lines, &stream, 0);
	receive_lines(&stream, rx, stream.end);
	printf("   %zu lines arrive, written and read in place.\n", stream.next);

	spawn(claim_and_hang, &stream, 0);
	await_claimed(&stream, 1);
	stream.end = MESSAGES;
	spawn(send_lines, &stream, 0);
	stat = await_claimed(&stream, CAPACITY);
	if (!stat.claimant_pid)
		errx(1, "FAILED: nobody holds the claim");
	printf("   Process %d claims slot %llu and hangs; %llu lines wait behind it.\n",
	       stat.claimant_pid, stat.sent, stat.claimed - 1);

	start = mea_deadline_in(0);
	kill(stat.claimant_pid, SIGKILL);
	receive_lines(&stream, rx, stream.next + 1);
	printf("   It is killed, and the next line arrives %.1f ms later.\n",
	       (mea_deadline_in(0) - start) / 1e6);
	waitpid(stat.claimant_pid, NULL, 0);

	receive_lines(&stream, rx, MESSAGES);
	await_children();
	stat = await_claimed(&stream, 0);
	printf("   The kernel abandoned %llu slot; %llu received, every line intact and in order.\n",
	       stat.abandoned, stat.received);
	mea_ring_unmap_receiver(rx);
	close(stream.ring.rx.fd);
	close(stream.ring.tx.fd);
}
