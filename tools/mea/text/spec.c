// SPDX-License-Identifier: MIT
#include <string.h>

#include "kind.h"
#include "spec.h"

enum {
	CAPACITY, MAX_SIZE, MAX_BYTES, MODE, OWNER, GROUP, EXIST_OK,
	FIXED_SIZE, LINES, SINGLE_SENDER, DROP_OLDEST, CREDENTIALS, ACK, ATTACHMENTS,
};

static const struct flag flags[] = {
	[CAPACITY] = { "--capacity", "messages it holds (1024), rendezvous or unbounded",
		       FLAG_TEXT, "N" },
	[MAX_SIZE] = { "--max-size", "the largest message (64KiB; disruptor: 256)",
		       FLAG_SIZE, "SIZE" },
	[MAX_BYTES] = { "--max-bytes", "the most that its messages occupy (64MiB)",
			FLAG_SIZE, "SIZE" },
	[MODE] = { "--mode", "who may receive (r) and send (w) (0600)", FLAG_MODE, "OCTAL" },
	[OWNER] = { "--owner", "the owner of the node", FLAG_TEXT, "USER" },
	[GROUP] = { "--group", "the group of the node", FLAG_TEXT, "GROUP" },
	[EXIST_OK] = { "--exist-ok", "accept an existing channel that is just like this" },
	[FIXED_SIZE] = { "--fixed-size", "every message has exactly --max-size bytes", .group = 1 },
	[LINES] = { "--lines", "each line written to the node is one message", .group = 1 },
	[SINGLE_SENDER] = { "--single-sender", "refuse a second sender while the first lives" },
	[DROP_OLDEST] = { "--drop-oldest", "when full, drop the oldest message; never wait" },
	[CREDENTIALS] = { "--credentials", "record each sender's pid, uid and gid" },
	[ACK] = { "--ack", "keep each message until it is acknowledged", .group = 2 },
	[ATTACHMENTS] = { "--attachments", "let messages carry files, as `mea call` needs",
			  .group = 2 },
	{}
};

const struct syntax spec_syntax = {
	.flags = flags, .operands = "NAME KIND", .min_operands = 2, .max_operands = 2,
	.notes =
"KIND is one of:\n"
"  queue (mpmc), spsc, mpsc, spmc     each message goes to one receiver\n"
"  broadcast-overflow                 to all; a slow one misses the oldest\n"
"  broadcast-backpressure             to all; senders wait for the slowest\n"
"  broadcast-unbounded                to all; grows up to --max-bytes\n"
"  watch                              the latest value\n"
"  disruptor-single, disruptor-multi  to all, from a ring that can be mapped\n",
};

static const struct {
	int flag;
	uint32_t option;
	unsigned int kinds;
	const char *needs;
	bool no_rendezvous;
	bool no_unbounded;
} options[] = {
	{ FIXED_SIZE, MEA_OPT_FIXED_SIZE, ~0U },
	{ LINES, MEA_OPT_LINES, ~0U },
	{ SINGLE_SENDER, MEA_OPT_SINGLE_SENDER, KIND_BROADCAST | KIND_WATCH,
	  "a broadcast or a watch (spsc, spmc and disruptor-single have one sender)" },
	{ DROP_OLDEST, MEA_OPT_DROP_OLDEST, KIND_QUEUE, "a queue with a number as its capacity",
	  .no_rendezvous = true, .no_unbounded = true },
	{ CREDENTIALS, MEA_OPT_CREDENTIALS, KIND_QUEUE | KIND_BROADCAST | KIND_WATCH,
	  "a queue, a broadcast or a watch" },
	{ ACK, MEA_OPT_ACK, KIND_QUEUE, "a bounded or unbounded queue", .no_rendezvous = true },
	{ ATTACHMENTS, MEA_OPT_ATTACHMENTS, KIND_QUEUE, "a bounded or unbounded queue",
	  .no_rendezvous = true },
};

bool check_name(const char *name, struct buf *why)
{
	char path[MEA_PATH_SIZE];

	if (strchr(name, '/') || !mea_name_path(name, MEA_LOOKUP_SYSTEM, path, sizeof(path)))
		return true;
	if (!strcmp(name, "user"))
		return refuse(why, "the name 'user' is reserved for %s; choose another",
			      MEA_USER_DIR);
	return refuse(why, "bad name '%s'; use 1 to %d of A-Za-z0-9._- and do not start with . or -",
		      name, MEA_NAME_SIZE - 1);
}

static bool set_kind(const char *text, struct mea_config *config, struct buf *why)
{
	int kind = mea_kind_parse(text);

	if (kind < 0) {
		buf_printf(why, "unknown kind '%s'; choose from ", text);
		list_kinds(why);
		return false;
	}
	config->kind = kind;
	if (kind == MEA_KIND_ONESHOT)
		return refuse(why,
			      "a oneshot cannot be named, as it serves once; use a queue, or `mea call` for a reply");
	return true;
}

static bool set_capacity(const char *text, struct mea_config *config, struct buf *why)
{
	uint32_t kind = config->kind, capacity;

	config->capacity = MEA_CAPACITY_DEFAULT;
	if (!text)
		return true;
	if (!parse_capacity(text, &capacity))
		return refuse(why, "--capacity needs 1 to %u, rendezvous or unbounded, not '%s'",
			      MEA_CAPACITY_MAX, text);
	config->capacity = capacity;

	if (kind == MEA_KIND_WATCH)
		return capacity == 1 || refuse(why, "a watch holds one value; omit --capacity");
	if (kind == MEA_KIND_BROADCAST_UNBOUNDED)
		return capacity == MEA_CAPACITY_UNBOUNDED ||
		       refuse(why, "%s has no capacity; limit it with --max-bytes", kind_name(kind));
	if (!kind_is(kind, KIND_QUEUE) && capacity_word(capacity))
		return refuse(why, "%s needs a number as its --capacity, not '%s'",
			      kind_name(kind), text);
	if (kind_is(kind, KIND_DISRUPTOR) && capacity & (capacity - 1))
		return refuse(why, "a disruptor's --capacity is a power of two, such as %u, not %u",
			      1U << (32 - __builtin_clz(capacity)), capacity);
	return true;
}

static bool set_options(const struct args *args, struct mea_config *config, struct buf *why)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (!given(args, options[i].flag))
			continue;
		if (!kind_is(config->kind, options[i].kinds) ||
		    (options[i].no_rendezvous && config->capacity == MEA_CAPACITY_RENDEZVOUS) ||
		    (options[i].no_unbounded && config->capacity == MEA_CAPACITY_UNBOUNDED))
			return refuse(why, "%s needs %s", flags[options[i].flag].name,
				      options[i].needs);
		config->options |= options[i].option;
	}
	return true;
}

bool parse_spec(const struct args *args, struct spec *spec, struct buf *why)
{
	struct mea_config *config = &spec->config;

	*spec = (struct spec){
		.name = args->operands[0],
		/* The ceiling is the module's to check; this only keeps it exceeded. */
		.config.max_size = MIN(number_or(args, MAX_SIZE, 0), UINT32_MAX),
		.config.max_bytes = number_or(args, MAX_BYTES, 0),
		.mode = number_or(args, MODE, 0600),
		.owner = args->flag[OWNER].text,
		.group = args->flag[GROUP].text,
		.exist_ok = given(args, EXIST_OK),
	};
	return check_name(spec->name, why) &&
	       set_kind(args->operands[1], config, why) &&
	       set_capacity(args->flag[CAPACITY].text, config, why) &&
	       set_options(args, config, why);
}
