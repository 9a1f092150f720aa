/* SPDX-License-Identifier: MIT */
/* The files of `mea apply`: on each line, the arguments of `mea create`. */
#ifndef MEA_TEXT_CONF_H
#define MEA_TEXT_CONF_H

#include "spec.h"

struct conf {
	char *next;
	char *end;
	unsigned int line;	/* the number of the line last read */
};

enum conf_result {
	CONF_END,
	CONF_CHANNEL,
	CONF_MISTAKE,		/* in this line only: reading can go on */
};

/* @text has a NUL after its @len bytes. It is cut up, and specs point into it. */
bool conf_start(struct conf *conf, char *text, size_t len, struct buf *why);
enum conf_result conf_next(struct conf *conf, struct spec *spec, struct buf *why);

#endif
