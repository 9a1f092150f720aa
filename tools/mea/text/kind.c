// SPDX-License-Identifier: MIT
#include <strings.h>

#include <mea.h>

#include "kind.h"
#include "units.h"

static const unsigned int kinds[] = {
	[MEA_KIND_ONESHOT] = KIND_ONE_RECEIVER,
	[MEA_KIND_SPSC] = KIND_QUEUE | KIND_ONE_RECEIVER,
	[MEA_KIND_MPSC] = KIND_QUEUE | KIND_ONE_RECEIVER,
	[MEA_KIND_SPMC] = KIND_QUEUE,
	[MEA_KIND_MPMC] = KIND_QUEUE,
	[MEA_KIND_BROADCAST_OVERFLOW] = KIND_BROADCAST,
	[MEA_KIND_BROADCAST_BACKPRESSURE] = KIND_BROADCAST,
	[MEA_KIND_BROADCAST_UNBOUNDED] = KIND_BROADCAST,
	[MEA_KIND_WATCH] = KIND_WATCH,
	[MEA_KIND_DISRUPTOR_SINGLE] = KIND_DISRUPTOR,
	[MEA_KIND_DISRUPTOR_MULTI] = KIND_DISRUPTOR,
};

const char *kind_name(uint32_t kind)
{
	return mea_kind_name(kind) ?: "unknown";
}

bool kind_is(uint32_t kind, unsigned int traits)
{
	return kind < ARRAY_SIZE(kinds) && kinds[kind] & traits;
}

void list_kinds(struct buf *out)
{
	buf_puts(out, "queue");
	for (size_t kind = MEA_KIND_SPSC; kind < ARRAY_SIZE(kinds); kind++)
		buf_printf(out, ", %s", kind_name(kind));
}

bool parse_capacity(const char *text, uint32_t *capacity)
{
	uint64_t number;

	if (!strcasecmp(text, "rendezvous"))
		*capacity = MEA_CAPACITY_RENDEZVOUS;
	else if (!strcasecmp(text, "unbounded"))
		*capacity = MEA_CAPACITY_UNBOUNDED;
	else if (parse_number(text, &number) && number && number <= MEA_CAPACITY_MAX)
		*capacity = number;
	else
		return false;
	return true;
}

const char *capacity_word(uint32_t capacity)
{
	if (capacity == MEA_CAPACITY_RENDEZVOUS)
		return "rendezvous";
	return capacity == MEA_CAPACITY_UNBOUNDED ? "unbounded" : NULL;
}
