// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "buf.h"

char *buf_reserve(struct buf *buf, size_t extra)
{
	if (buf->failed)
		return NULL;
	if (extra >= buf->room - buf->len) {
		size_t room = MAX(buf->len + extra + 1, 2 * buf->room);
		char *data = realloc(buf->data, room);

		if (!data) {
			buf->failed = true;
			return NULL;
		}
		data[buf->len] = '\0';
		buf->data = data;
		buf->room = room;
	}
	return buf->data + buf->len;
}

void buf_resize(struct buf *buf, size_t len)
{
	buf->len = len;
	if (buf->data)
		buf->data[len] = '\0';
}

void buf_add(struct buf *buf, const void *data, size_t len)
{
	char *end = len ? buf_reserve(buf, len) : NULL;

	if (end) {
		memcpy(end, data, len);
		buf_resize(buf, buf->len + len);
	}
}

void buf_puts(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	va_list values;
	char *text;
	int len;

	va_start(values, format);
	len = vasprintf(&text, format, values);
	va_end(values);
	if (len < 0) {
		buf->failed = true;
		return;
	}
	buf_add(buf, text, len);
	free(text);
}

const char *buf_text(const struct buf *buf)
{
	return buf->data ?: "";
}

void buf_free(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){};
}
