// SPDX-License-Identifier: MIT
#include "channel.h"

enum { FORCE };

static const struct flag flags[] = {
	[FORCE] = { "--force", "discard messages, and accept a missing name", .alias = "-f" },
	{}
};

static bool is_missing(const char *name)
{
	char path[PATH_MAX];
	int err = mea_name_path(name, MEA_LOOKUP_EXISTING, path, sizeof(path));

	return err ? err == -ENOENT : access(path, F_OK) && errno == ENOENT;
}

static enum status remove_name(const char *name, bool force)
{
	struct channel channel;
	enum status status;
	int err;

	if (force && is_missing(name))
		return STATUS_DONE;
	status = channel_find(&channel, name);
	if (status)
		return status;
	err = mea_unlink(channel.path, force ? 0 : MEA_UNLINK_IF_EMPTY);
	if (!err || (force && is_missing(channel.path)))
		return STATUS_DONE;

	switch (channel_look(&channel)) {
	case 0:
		break;
	case -ENOENT:
		return fail_path(channel.path, -ENOENT);
	default:
		return fail_path(channel.path, -ENOTTY);
	}
	if (err == -ENOTEMPTY)
		return fail("%s still holds %s; receive what is left, or discard it with `mea rm --force`",
			    channel.path,
			    format_count(channel.stat.depth + channel.stat.in_flight,
					 "message").text);
	if (err == -EPERM)
		return fail("%s: permission denied: only its owner, %s, or root can remove it",
			    channel.path, user_name(channel.node.st_uid).text);
	if (err == -EINVAL || err == -ENOENT)
		return fail("%s is not the channel's own node; give the path that `mea ls` shows",
			    channel.path);
	return fail_device(err);
}

static enum status run(const struct args *args)
{
	enum status worst = STATUS_DONE;

	for (char **name = args->operands; *name; name++) {
		enum status status = remove_name(*name, given(args, FORCE));

		worst = MAX(worst, status);
	}
	return worst;
}

static const struct syntax syntax = {
	.flags = flags, .operands = "NAME...", .min_operands = 1, .max_operands = INT_MAX,
};

const struct command rm_command = {
	"rm", "Remove names, unless that would lose messages", &syntax, run
};
