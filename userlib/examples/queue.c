// SPDX-License-Identifier: MIT
/* Three workers share 100 jobs; each job goes to exactly one of them. */
#include <mea.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static int work(struct mea_receiver jobs)
{
	int job, done = 0;

	while (check(mea_recv(jobs, &job, sizeof(job), MEA_FOREVER)))
		done++;
	return done;
}

int main(void)
{
	struct mea_config config = mea_config_default(MEA_KIND_SPMC);
	struct mea_sender tx;
	struct mea_pair pair;
	int status, done = 0;

	config.capacity = 8;
	check(mea_create(&config, NULL, 0, 0, &pair));
	tx = mea_as_sender(pair.tx);

	for (int i = 0; i < 3; i++) {
		if (!fork()) {
			close(tx.fd);	/* or EOF would never come */
			_exit(work(mea_as_receiver(pair.rx)));
		}
	}
	close(pair.rx.fd);

	for (int job = 0; job < 100; job++)
		check(mea_send(tx, &job, sizeof(job), MEA_FOREVER));
	close(tx.fd);

	while (wait(&status) > 0)
		done += WEXITSTATUS(status);
	printf("%d jobs done\n", done);
	return 0;
}
