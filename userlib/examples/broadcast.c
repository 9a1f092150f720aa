// SPDX-License-Identifier: MIT
/* One receiver keeps up with a broadcast; the other learns what it missed. */
#include <inttypes.h>
#include <mea.h>
#include <stdio.h>
#include <unistd.h>

#include "check.h"

static bool show(const char *who, struct mea_lossy_receiver rx)
{
	uint64_t lag;
	int tick;

	if (!check(mea_recv_lossy(rx, &tick, sizeof(tick), MEA_FOREVER, &lag)))
		return false;
	if (lag)
		printf("%s missed %" PRIu64 "\n", who, lag);
	printf("%s got %d\n", who, tick);
	return true;
}

int main(void)
{
	struct mea_config config = mea_config_default(MEA_KIND_BROADCAST_OVERFLOW);
	struct mea_lossy_receiver fast, slow;
	struct mea_nowait_sender tx;
	struct mea_pair pair;

	config.capacity = 2;
	check(mea_create(&config, NULL, 0, 0, &pair));
	tx = mea_as_nowait_sender(pair.tx);
	fast = mea_as_lossy_receiver(pair.rx);
	slow = mea_as_lossy_receiver(mea_subscribe(tx.fd, 0));
	check(slow.fd);

	for (int tick = 1; tick <= 5; tick++) {
		check(mea_post(tx, &tick, sizeof(tick)));
		show("fast", fast);
	}
	close(tx.fd);
	while (show("slow", slow))
		continue;
	return 0;
}
