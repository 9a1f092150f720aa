/* SPDX-License-Identifier: MIT */
/* Telling a receiver's user about messages that nobody will get. */
#ifndef MEA_LOSS_H
#define MEA_LOSS_H

#include "channel.h"

struct loss {
	bool started;
	uint64_t next_seq;
	uint64_t dropped;	/* the channel's total, as last reported */
};

/* Call once @channel is open. */
void loss_start(struct loss *loss, const struct channel *channel);
/* Call with every batch received. It may refresh @channel. */
void loss_check(struct loss *loss, struct channel *channel, const struct mea_msg *msgs, int count);
/* Call when no further batch will be received. It may refresh @channel. */
void loss_finish(struct loss *loss, struct channel *channel);

#endif
