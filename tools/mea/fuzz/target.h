/* SPDX-License-Identifier: MIT */
/* What every libFuzzer target has. Each other file here is one. */
#ifndef MEA_FUZZ_TARGET_H
#define MEA_FUZZ_TARGET_H

#undef NDEBUG
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "text/buf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* With one NUL after it and no more room, so that ASan sees a read beyond that */
static inline char *copy_text(const void *data, size_t size)
{
	char *text = calloc(1, size + 1);

	assert(text);
	return memcpy(text, data, size);
}

/* Both may be NULL. */
static inline bool same_text(const char *one, const char *other)
{
	return one && other ? !strcmp(one, other) : one == other;
}

#endif
