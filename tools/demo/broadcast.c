// SPDX-License-Identifier: MIT
/*
 * A sender that never waits broadcasts numbered ticks to a fast receiver and a
 * slow one. Each holds the lag that it is told against the gap in the numbers.
 */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "demo.h"

#define TICKS		1000
#define CAPACITY	128
#define BURST		10
#define BURST_PAUSE_US	2000

static const struct {
	const char *name;
	unsigned int pause_us;
} listeners[] = { { "fast", 0 }, { "slow", 4000 } };

#define LISTENERS	(sizeof(listeners) / sizeof(*listeners))

struct heard {
	uint64_t received, missed;
};

struct show {
	struct mea_nowait_sender tx;
	struct mea_lossy_receiver rx[LISTENERS];
	struct heard *heard;
};

static void listener(void *context, size_t index)
{
	struct show *show = context;
	struct heard *heard = &show->heard[index];
	uint64_t tick, lag;

	close(show->tx.fd);
	while (must(mea_recv_lossy(show->rx[index], &tick, sizeof(tick), MEA_FOREVER, &lag),
		    "receiving")) {
		heard->missed += lag;
		if (tick != heard->received + heard->missed)
			errx(1, "FAILED: a lag of %" PRIu64 " does not lead to message %" PRIu64,
			     lag, tick);
		heard->received++;
		if (listeners[index].pause_us)
			usleep(listeners[index].pause_us);
	}
	if (heard->received + heard->missed != TICKS)
		errx(1, "FAILED: the last messages were neither received nor reported");
}

void scene_broadcast(const struct text *text)
{
	struct mea_config config = mea_config_default(MEA_KIND_BROADCAST_OVERFLOW);
	struct mea_pair channel;
	struct show show;

	(void)text;
	printf("   A sender that never waits sends %d messages; the channel keeps %d.\n",
	       TICKS, CAPACITY);
	config.capacity = CAPACITY;
	channel = create_channel(&config);
	close(channel.rx.fd);
	show.heard = shared_memory(LISTENERS * sizeof(*show.heard));
	show.tx = mea_as_nowait_sender(channel.tx);
	must(show.tx.fd, "the sender");

	for (size_t i = 0; i < LISTENERS; i++) {
		show.rx[i] = mea_as_lossy_receiver(mea_subscribe(show.tx.fd, 0));
		must(show.rx[i].fd, "subscribing");
		spawn(listener, &show, i);
		close(show.rx[i].fd);
	}
	for (uint64_t tick = 0; tick < TICKS; tick++) {
		if (tick % BURST == 0)
			usleep(BURST_PAUSE_US);
		must(mea_post(show.tx, &tick, sizeof(tick)), "sending");
	}
	close(show.tx.fd);
	await_children();

	for (size_t i = 0; i < LISTENERS; i++)
		printf("   %s receiver: %4" PRIu64 " received + %3" PRIu64 " lagged = %d sent\n",
		       listeners[i].name, show.heard[i].received, show.heard[i].missed, TICKS);
	puts("   Every lag that was reported equalled the gap in the messages' numbers.");
}
