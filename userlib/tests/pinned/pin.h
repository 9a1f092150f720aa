/* SPDX-License-Identifier: MIT */
/* Facts about a header. One that no longer holds is an error when it is compiled. */
#ifndef PIN_H
#define PIN_H

#include <stddef.h>

#define BROKEN			"this breaks existing programs"
#define PIN(fact)		_Static_assert(fact, BROKEN)
#define IS(name, type)		__builtin_types_compatible_p(__typeof__(name), type)
#define BY_WIDTH(x86_64, x86_32) (sizeof(void *) == 8 ? (x86_64) : (x86_32))

#define VALUE(name, value)	PIN((name) == (value))
#define AT_LEAST(name, value)	PIN((name) >= (value))
#define TEXT(name, text)	PIN(!__builtin_strcmp(name, text))

#define FIXED(name, size)	VALUE(sizeof(struct name), size)
#define GROWING(name, size)	AT_LEAST(sizeof(struct name), size)
#define FIELD(name, member, offset, type) \
	PIN(offsetof(struct name, member) == (offset) && IS(((struct name *)0)->member, type))

#endif /* PIN_H */
