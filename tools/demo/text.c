// SPDX-License-Identifier: MIT
/* Read a file of any bytes, and find its lines. */
#include <stdio.h>
#include <stdlib.h>

#include "demo.h"

/* What an emulated machine gets through in a minute or so; see also ./run */
#define MAX_MIB		64
#define MAX_LINES	1000000
/* The largest message, less room for the line's number */
#define MAX_LINE_BYTES	1000000

static void read_all(struct text *text, const char *path, const char *name)
{
	size_t limit = (size_t)MAX_MIB << 20;
	char *bytes = malloc(limit + 1);
	FILE *file = fopen(path, "r");

	if (!bytes || !file)
		err(1, "%s", name);
	text->bytes = bytes;
	text->size = fread(bytes, 1, limit + 1, file);
	if (ferror(file))
		err(1, "%s", name);
	fclose(file);
	if (!text->size)
		errx(1, "%s is empty: there are no lines to send", name);
	if (text->size > limit)
		errx(1, "%s is too large: the demo takes at most %d MiB", name, MAX_MIB);
}

void text_load(struct text *text, const char *path, const char *name)
{
	*text = (struct text){ .starts = calloc(MAX_LINES + 1, sizeof(*text->starts)) };
	if (!text->starts)
		err(1, "%s", name);
	read_all(text, path, name);

	for (size_t at = 0; at < text->size;) {
		const char *start = text->bytes + at;
		const char *newline = memchr(start, '\n', text->size - at);
		size_t len = newline ? (size_t)(newline - start) + 1 : text->size - at;

		if (text->lines == MAX_LINES)
			errx(1, "%s has too many lines: the demo takes at most %d",
			     name, MAX_LINES);
		if (len > MAX_LINE_BYTES)
			errx(1, "%s: line %zu has %zu bytes; the demo takes at most %d",
			     name, text->lines + 1, len, MAX_LINE_BYTES);
		if (len > text->longest)
			text->longest = len;
		at += len;
		text->starts[++text->lines] = at;
	}
}
