/* SPDX-License-Identifier: MIT */
/* The kinds of channel: their names, and what the command must know of each. */
#ifndef MEA_TEXT_KIND_H
#define MEA_TEXT_KIND_H

#include <stdint.h>

#include "buf.h"

enum kind_trait {
	KIND_QUEUE		= 1 << 0,
	KIND_BROADCAST		= 1 << 1,
	KIND_WATCH		= 1 << 2,
	KIND_DISRUPTOR		= 1 << 3,
	KIND_ONE_RECEIVER	= 1 << 4,
	/* Every receiver gets every message. */
	KIND_MULTICAST		= KIND_BROADCAST | KIND_DISRUPTOR,
};

const char *kind_name(uint32_t kind);
/* Whether @kind has any of @traits */
bool kind_is(uint32_t kind, unsigned int traits);
/* The kinds that can have a name, with commas between them */
void list_kinds(struct buf *out);

/* A number, "rendezvous" or "unbounded" */
bool parse_capacity(const char *text, uint32_t *capacity);
/* The word for a capacity that is no number, or NULL */
const char *capacity_word(uint32_t capacity);

#endif
