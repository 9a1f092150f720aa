// SPDX-License-Identifier: MIT
/* A child hands back one result. If it dies first, the parent sees EOF. */
#include <mea.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static void ask_child(bool dies)
{
	struct mea_config config = mea_config_default(MEA_KIND_ONESHOT);
	struct mea_nowait_sender tx;
	struct mea_receiver rx;
	struct mea_pair pair;
	int answer;

	check(mea_create(&config, NULL, 0, 0, &pair));
	tx = mea_as_nowait_sender(pair.tx);
	rx = mea_as_receiver(pair.rx);

	if (!fork()) {
		if (dies)
			raise(SIGKILL);
		answer = 6 * 7;
		check(mea_post(tx, &answer, sizeof(answer)));
		_exit(0);
	}
	close(tx.fd);	/* the child's is now the only sender */

	if (check(mea_recv(rx, &answer, sizeof(answer), MEA_FOREVER)))
		printf("the answer is %d\n", answer);
	else
		printf("the child died without an answer\n");
	close(rx.fd);
	wait(NULL);
}

int main(void)
{
	ask_child(false);
	ask_child(true);
	return 0;
}
