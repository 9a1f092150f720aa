// SPDX-License-Identifier: MIT
#include "aside.h"

static int send_aside(const char *name, uint32_t max_size, const struct mea_msg *msg)
{
	struct mea_config config = mea_config_default(MEA_KIND_MPMC);
	struct mea_msg copy = { .data = msg->data, .size = msg->len };
	char path[MEA_PATH_SIZE];
	struct mea_any_sender tx;
	struct mea_handle handle;
	int sent;

	config.options = MEA_OPT_ACK;
	config.capacity = MEA_CAPACITY_UNBOUNDED;
	config.max_size = max_size;
	/* A node shows a moment before it can be opened. Trying to create it waits for that. */
	if (!mea_name_path(name, MEA_LOOKUP_EXISTING, path, sizeof(path)))
		name = path;
	handle = mea_create_named(name, &config, NULL, 0, NULL);
	if (handle.fd >= 0)
		close(handle.fd);
	tx = mea_open_sender(name, 0);
	if (tx.fd == -ENOENT && handle.fd < 0 && handle.fd != -EEXIST)
		return handle.fd;
	if (tx.fd < 0)
		return tx.fd;
	sent = mea_send_batch(tx, &copy, NULL, 1, MEA_NO_WAIT);
	close(tx.fd);
	return MIN(sent, 0);
}

bool aside_here(const struct bridge *bridge, const struct mea_msg *msg)
{
	const struct channel *channel = &bridge->channel;
	char name[MEA_NAME_SIZE];
	int err;

	snprintf(name, sizeof(name), "%.*s" ASIDE_SUFFIX,
		 (int)(sizeof(name) - sizeof(ASIDE_SUFFIX)), basename(channel->path));
	err = send_aside(name, channel->stat.config.max_size, msg);
	report("too large: message %llu of %s has %u bytes, more than the server takes; %s %s%s%s",
	       msg->seq, channel->path, msg->len, err ? "cannot set it aside in" : "set aside in",
	       name, err ? ": " : "", err ? strerror(-err) : "");
	return !err;
}

static bool publish_aside(struct link *link, const char *subject, natsMsg *msg,
			  const jsMsgMetaData *meta)
{
	int len = natsMsg_GetDataLength(msg);
	struct stream stream = {};
	jsPubOptions options;
	char id[48];

	if (stream_open(link, subject, PATTERN_QUEUE, &stream))
		return false;
	/* Every machine that follows a multicast sets the same message aside. */
	snprintf(id, sizeof(id), "%" PRIu64 "-%" PRId64, meta->Sequence.Stream, meta->Timestamp);
	jsPubOptions_Init(&options);
	options.MsgId = len <= stream.max_size ? id : NULL;
	return !link_check(link, js_Publish(NULL, link->js, subject, natsMsg_GetData(msg), len,
					    &options, NULL), "set a message aside");
}

bool aside_on_server(struct link *link, natsMsg *msg, const jsMsgMetaData *meta)
{
	const struct bridge *bridge = link->bridge;
	char subject[MAX_SUBJECT + sizeof(ASIDE_SUFFIX)];
	int len = natsMsg_GetDataLength(msg);
	bool safe;

	snprintf(subject, sizeof(subject), "%s" ASIDE_SUFFIX, bridge->subject);
	safe = publish_aside(link, subject, msg, meta);
	report("%s: message %" PRIu64 " of the stream %s has %s, which %s does not take; %s %s",
	       len > (int)bridge->channel.stat.config.max_size ? "too large" : "wrong size",
	       meta->Sequence.Stream, meta->Stream, format_count(len, "byte").text,
	       bridge->channel.path,
	       safe ? "set aside under the subject" : "it stays there, not being stored under",
	       subject);
	return safe;
}
