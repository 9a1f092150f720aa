// SPDX-License-Identifier: MIT
#include "loss.h"

/*
 * A gap in a queue's sequence numbers may be another receiver's share, or a
 * redelivery. Only the channel's own count says whether anything was lost.
 */
static void report_drops(struct loss *loss, struct channel *channel, bool first)
{
	if (channel_refresh(channel) || channel->stat.dropped == loss->dropped)
		return;
	report("gap: %s has dropped %s%s", channel->path,
	       format_count(channel->stat.dropped - loss->dropped, "message").text,
	       first ? " since it was created" : "");
	loss->dropped = channel->stat.dropped;
}

void loss_check(struct loss *loss, struct channel *channel, const struct mea_msg *msgs, int count)
{
	uint32_t kind = channel->stat.config.kind;
	bool first = !loss->started, gap = first;

	for (const struct mea_msg *msg = msgs; msg < msgs + count; msg++) {
		uint64_t skipped = loss->started ? msg->seq - loss->next_seq - msg->lag : 0;

		if (msg->lag)
			report("lagged: missed %s of %s before sequence number %llu",
			       format_count(msg->lag, "message").text, channel->path,
			       (unsigned long long)msg->seq);
		if (skipped && kind_is(kind, KIND_DISRUPTOR))
			report("gap: a sender of %s died and left %s unfinished", channel->path,
			       format_count(skipped, "message").text);
		gap |= skipped != 0;
		loss->started = true;
		loss->next_seq = msg->seq + 1;
	}
	if (gap && kind_is(kind, KIND_QUEUE))
		report_drops(loss, channel, first);
}
