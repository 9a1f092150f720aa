/* SPDX-License-Identifier: MIT */
#ifndef CHECK_H
#define CHECK_H

#include <err.h>
#include <string.h>

/* Passes on a result, or ends the example if it is -errno. */
#define check(result)	checked(result, #result)

static inline long checked(long result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, strerror(-result));
	return result;
}

#endif
