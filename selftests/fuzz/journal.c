// SPDX-License-Identifier: GPL-2.0
/*
 * The last programs, written to the host before they run, so that they outlast a
 * panic. The batch before is kept too, as the module frees some things later.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "program.h"

#define BATCHES	2

static char name[32];
static int journal, written;

/* The path stays valid until the next call. */
const char *results_path(const char *file)
{
	const char *results = getenv("MEA_RESULTS");
	static char path[PATH_MAX];

	if (!results)
		die("MEA_RESULTS is not set");
	snprintf(path, sizeof(path), "%s/fuzz/%s", results, file);
	return path;
}

void journal_open(__u64 seed)
{
	if (mkdir(results_path(""), 0777) && errno != EEXIST)
		die("%s: %m", results_path(""));
	snprintf(name, sizeof(name), "last-%llu", seed);
	journal = must(open(results_path(name), O_WRONLY | O_CREAT | O_TRUNC, 0666));
	printf("# after a failure, MEA_REPLAY=%s repeats the last programs\n", results_path(name));
	fflush(stdout);
}

void journal_add(const struct program batch[BATCH])
{
	size_t size = BATCH * sizeof(*batch);

	must(pwrite(journal, batch, size, written++ % BATCHES * size));
}

void journal_discard(void)
{
	must(unlink(results_path(name)));
}

void journal_replay(const char *path, void (*run)(struct program *program))
{
	static struct program programs[BATCHES * BATCH];
	int fd = open(path, O_RDONLY), count;

	if (fd < 0)
		die("%s: %m", path);
	count = must(read(fd, programs, sizeof(programs))) / sizeof(*programs);
	close(fd);

	for (int i = 0; i < (count ?: 1); i++) {
		if (i == count || !well_formed(&programs[i]))
			die("%s is no journal", path);
		run(&programs[i]);
	}
}
