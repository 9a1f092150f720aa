// SPDX-License-Identifier: GPL-2.0
/* The programs that reached something new. Their file starts with the coverage. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "program.h"

#define MAX_PROGRAMS	8192

static struct program programs[MAX_PROGRAMS];
static int count;

void corpus_add(const struct program *program)
{
	if (count < MAX_PROGRAMS)
		programs[count++] = *program;
}

/* Later programs reached what was harder to reach. */
const struct program *corpus_pick(struct random *random)
{
	int one = below(random, count), other = below(random, count);

	return &programs[one > other ? one : other];
}

int corpus_size(void)
{
	return count;
}

static FILE *open_buffered(const char *path, const char *mode)
{
	static char buffer[256 * KIB];
	FILE *file = fopen(path, mode);

	if (file)
		setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	return file;
}

void corpus_load(void (*retry)(struct program *program))
{
	FILE *file = open_buffered(results_path("corpus"), "r");
	static struct coverage saved;
	struct program program;
	bool current;

	if (!file && errno == ENOENT)
		return;
	if (!file || fread(&saved, sizeof(saved), 1, file) != 1)
		die("cannot read %s", results_path("corpus"));

	current = !memcmp(saved.build_id, coverage.build_id, sizeof(saved.build_id));
	if (current)
		coverage = saved;
	while (fread(&program, sizeof(program), 1, file)) {
		if (!well_formed(&program))
			die("%s is damaged", results_path("corpus"));
		if (current)
			corpus_add(&program);
		else
			retry(&program);
	}
	fclose(file);
}

void corpus_save(void)
{
	char *draft = strdup(results_path("corpus.new"));
	FILE *file = open_buffered(draft, "w");

	if (!file || fwrite(&coverage, sizeof(coverage), 1, file) != 1 ||
	    fwrite(programs, sizeof(*programs), count, file) != count || fclose(file))
		die("%s: %m", draft);
	must(rename(draft, results_path("corpus")));
	free(draft);
}
