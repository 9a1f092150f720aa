// SPDX-License-Identifier: MIT
#include <poll.h>

#include "channel.h"

enum { WAIT };

static const struct flag flags[] = {
	[WAIT] = { "--wait", "return once nothing is queued or in flight" },
	{}
};

static enum status run(const struct args *args)
{
	struct channel channel;
	enum status status = channel_open(&channel, args->operands[0], USE_HANDLE);
	int err;

	if (status)
		return status;
	err = mea_handle_shutdown(channel.handle);
	if (!err && given(args, WAIT))
		err = wait_for(channel.fd, POLLHUP, MEA_FOREVER);
	return err < 0 ? fail_path(channel.path, err) : STATUS_DONE;
}

static const struct syntax syntax = {
	.flags = flags, .operands = "NAME", .min_operands = 1, .max_operands = 1,
};

const struct command close_command = {
	"close", "Refuse further messages; receivers drain the channel and end", &syntax, run
};
