// SPDX-License-Identifier: MIT
/* A reader of a watch gets the current value, however many it slept through. */
#include <errno.h>
#include <mea.h>
#include <stdio.h>

#include "check.h"

static void show(struct mea_receiver rx)
{
	char level[16];
	ssize_t len = mea_recv(rx, level, sizeof(level), MEA_NO_WAIT);

	if (len == -EAGAIN)
		printf("no change\n");
	else
		printf("log level: %.*s\n", (int)check(len), level);
}

int main(void)
{
	struct mea_config config = mea_config_default(MEA_KIND_WATCH);
	struct mea_nowait_sender tx;
	struct mea_receiver rx;
	struct mea_pair pair;

	check(mea_create(&config, "info", 4, 0, &pair));
	tx = mea_as_nowait_sender(pair.tx);
	rx = mea_as_receiver(pair.rx);

	show(rx);
	show(rx);
	check(mea_post(tx, "debug", 5));
	check(mea_post(tx, "error", 5));
	show(rx);
	return 0;
}
