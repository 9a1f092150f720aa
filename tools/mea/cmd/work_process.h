/* SPDX-License-Identifier: MIT */
/* Starting the COMMAND of `mea work`. */
#ifndef MEA_CMD_WORK_PROCESS_H
#define MEA_CMD_WORK_PROCESS_H

#include <limits.h>
#include <sys/stat.h>

#include "cli.h"

struct program {
	char path[PATH_MAX];
	char **words;
	int count;
	struct stat tried;	/* the file as of its last trial */
};

/* Finds the program and makes sure that it can start, without running it. */
enum status program_find(struct program *program, char **words, int count);
/* Checks that it still can, cheaply unless its file has changed. Returns 0 or -errno. */
int program_recheck(struct program *program);
enum status fail_program(const struct program *program, int err);

/*
 * Runs it on a message, with @output as its stdout unless that is -1. Returns
 * the pid or -errno. -E2BIG means that this message cannot be an argument.
 */
pid_t program_start(const struct program *program, const char *data, size_t len, int output);

/* The length of a message without its NUL, LF or CRLF */
size_t without_terminator(const char *data, size_t len);

#endif
