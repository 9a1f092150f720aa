/* SPDX-License-Identifier: MIT */
/*
 * The fields of struct mea_stat. This one table prints them, as text and as
 * JSON, and compares configurations.
 */
#ifndef MEA_TEXT_FIELDS_H
#define MEA_TEXT_FIELDS_H

#include <mea.h>

#include "buf.h"

enum field_type {
	FIELD_NUMBER,
	FIELD_KIND,
	FIELD_CAPACITY,
	FIELD_OPTIONS,
	FIELD_STATE,
};

struct field {
	const char *name;	/* NULL ends the table */
	size_t offset;
	size_t size;
	enum field_type type;
	bool config;		/* fixed at creation */
};

extern const struct field fields[];

void format_field(const struct field *field, const struct mea_stat *stat, bool json,
		  struct buf *out);
bool same_field(const struct field *field, const struct mea_stat *a, const struct mea_stat *b);

#endif
