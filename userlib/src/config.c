// SPDX-License-Identifier: MIT
/* Kinds, options and their names. */
#include <errno.h>

#include "internal.h"

static const char *const kind_names[] = {
	[MEA_KIND_ONESHOT]			= "oneshot",
	[MEA_KIND_SPSC]				= "spsc",
	[MEA_KIND_MPSC]				= "mpsc",
	[MEA_KIND_SPMC]				= "spmc",
	[MEA_KIND_MPMC]				= "mpmc",
	[MEA_KIND_BROADCAST_OVERFLOW]		= "broadcast-overflow",
	[MEA_KIND_BROADCAST_BACKPRESSURE]	= "broadcast-backpressure",
	[MEA_KIND_BROADCAST_UNBOUNDED]		= "broadcast-unbounded",
	[MEA_KIND_WATCH]			= "watch",
	[MEA_KIND_DISRUPTOR_SINGLE]		= "disruptor-single",
	[MEA_KIND_DISRUPTOR_MULTI]		= "disruptor-multi",
};

const char *mea_version(void)
{
	return MEA_VERSION;
}

const char *mea_kind_name(unsigned int kind)
{
	return kind < ARRAY_SIZE(kind_names) ? kind_names[kind] : NULL;
}

/* Not tolower(), whose answer depends on the locale. */
static char fold(char c)
{
	if (c >= 'A' && c <= 'Z')
		return c - 'A' + 'a';
	return c == '_' ? '-' : c;
}

static bool spells(const char *text, const char *name)
{
	while (*name && fold(*text) == *name) {
		text++;
		name++;
	}
	return !*text && !*name;
}

int mea_kind_parse(const char *name)
{
	for (size_t kind = MEA_KIND_ONESHOT; kind < ARRAY_SIZE(kind_names); kind++)
		if (spells(name, kind_names[kind]))
			return kind;
	return spells(name, "queue") ? MEA_KIND_MPMC : -EINVAL;
}

const char *mea_option_name(uint32_t option)
{
	switch (option) {
	case MEA_OPT_FIXED_SIZE:
		return "fixed-size";
	case MEA_OPT_SINGLE_SENDER:
		return "single-sender";
	case MEA_OPT_LINES:
		return "lines";
	case MEA_OPT_DROP_OLDEST:
		return "drop-oldest";
	case MEA_OPT_ACK:
		return "ack";
	case MEA_OPT_CREDENTIALS:
		return "credentials";
	case MEA_OPT_ATTACHMENTS:
		return "attachments";
	default:
		return NULL;
	}
}

struct mea_config mea_config_default(enum mea_kind kind)
{
	return (struct mea_config){ .kind = kind, .capacity = MEA_CAPACITY_DEFAULT };
}

bool mea_config_waits(const struct mea_config *config)
{
	switch (config->kind) {
	case MEA_KIND_ONESHOT:
	case MEA_KIND_BROADCAST_OVERFLOW:
	case MEA_KIND_BROADCAST_UNBOUNDED:
	case MEA_KIND_WATCH:
		return false;
	default:
		return config->capacity != MEA_CAPACITY_UNBOUNDED &&
		       !(config->options & MEA_OPT_DROP_OLDEST);
	}
}
