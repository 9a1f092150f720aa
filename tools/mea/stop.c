// SPDX-License-Identifier: MIT
/*
 * A signal that comes between a look at stop_signal() and a blocking call would
 * be missed, and a channel's calls take no signal mask. So the handler starts an
 * alarm that goes on interrupting, once a second.
 */
#include <signal.h>

#include "stop.h"

#define GRACE_SECONDS	3

static sig_atomic_t caught, seconds;

static void handle(int number)
{
	if (__atomic_load_n(&caught, __ATOMIC_RELAXED))
		__atomic_add_fetch(&seconds, number == SIGALRM, __ATOMIC_RELAXED);
	else
		__atomic_store_n(&caught, number, __ATOMIC_RELAXED);
	alarm(1);
}

void stop_on(int number)
{
	struct sigaction action = { .sa_handler = handle };

	sigfillset(&action.sa_mask);
	sigaction(number, &action, NULL);
}

void stop_catch(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction old;

	stop_on(SIGALRM);
	/* nohup and a shell's background jobs ignore some on purpose. */
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!sigaction(numbers[i], NULL, &old) && old.sa_handler != SIG_IGN)
			stop_on(numbers[i]);
}

int stop_signal(void)
{
	return __atomic_load_n(&caught, __ATOMIC_RELAXED);
}

bool stop_overdue(void)
{
	return __atomic_load_n(&seconds, __ATOMIC_RELAXED) >= GRACE_SECONDS;
}

enum status stop_finish(enum status status)
{
	if (stop_signal()) {
		signal(stop_signal(), SIG_DFL);
		raise(stop_signal());
	}
	return status;
}
