// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base.h"
#include "cleanup.h"

#define MAX_CHORES	1024

struct chore {
	enum { UNLINK, REMOVE, RESTORE } type;
	struct mea_unlink_args name;
	char path[96];
	char value[32];
};

static struct {
	pid_t test;	/* leads the process group of the last test */
	int count;
	struct chore chores[MAX_CHORES];
} *ledger;

static bool is_harness;
int control;

static struct chore *add_chore(int type)
{
	int index = __atomic_fetch_add(&ledger->count, 1, __ATOMIC_RELAXED);

	if (index >= MAX_CHORES)
		die("too much to clean up");
	ledger->chores[index].type = type;
	return &ledger->chores[index];
}

void unlink_later(const struct mea_unlink_args *name)
{
	add_chore(UNLINK)->name = *name;
}

void remove_later(const char *path)
{
	struct chore *chore = add_chore(REMOVE);

	snprintf(chore->path, sizeof(chore->path), "%s", path);
}

void override(const char *path, const char *value)
{
	const char *old = read_text("%s", path);
	struct chore *chore = add_chore(RESTORE);

	snprintf(chore->path, sizeof(chore->path), "%s", path);
	snprintf(chore->value, sizeof(chore->value), "%s", old);
	must(write_text(path, value));
}

void set_parameter(const char *name, unsigned long long value)
{
	char path[96], text[32];

	snprintf(path, sizeof(path), "/sys/module/mea_channel/parameters/%s",
		 name);
	snprintf(text, sizeof(text), "%llu", value);
	override(path, text);
}

/* The test may have removed a name or a file itself. */
static void do_chore(const struct chore *chore)
{
	switch (chore->type) {
	case UNLINK:
		ioctl(control, MEA_IOC_UNLINK, &chore->name);
		break;
	case REMOVE:
		remove(chore->path);
		break;
	case RESTORE:
		must(write_text(chore->path, chore->value));
		break;
	}
}

static void clean_up(void)
{
	if (!is_harness || !ledger->test)
		return;
	kill(-ledger->test, SIGKILL);
	while (wait(NULL) > 0)
		;
	if (ledger->count > MAX_CHORES)
		ledger->count = MAX_CHORES;
	while (ledger->count)
		do_chore(&ledger->chores[--ledger->count]);
	ledger->test = 0;
}

static void begin_test(void)
{
	if (is_harness)
		ledger->test = getpid();
	is_harness = false;
}

void cleanup_init(void)
{
	control = open(MEA_CONTROL_PATH, O_RDWR | O_CLOEXEC);
	if (control < 0)
		die("%s: %m", MEA_CONTROL_PATH);
	ledger = shared_memory(sizeof(*ledger));
	is_harness = true;
	must(prctl(PR_SET_CHILD_SUBREAPER, 1));
	/* The harness has no hook between tests, but it forks for each. */
	must(-pthread_atfork(clean_up, NULL, begin_test));
	atexit(clean_up);
}
