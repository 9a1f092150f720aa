/* SPDX-License-Identifier: GPL-2.0 */
/* For a random test, which is short unless its environment asks for more. */
#ifndef SUPPORT_SOAK_H
#define SUPPORT_SOAK_H

#include "test.h"

static inline __u64 number_from(const char *variable, __u64 otherwise)
{
	const char *text = getenv(variable) ?: "";
	char *end;
	__u64 number = strtoull(text, &end, 10);

	if (*end)
		die("%s is not a number: %s", variable, text);
	return *text ? number : otherwise;
}

static inline __u64 first_seed(void)
{
	return number_from("MEA_SEED", 1);
}

static inline void seed_random(void)
{
	fprintf(stderr, "# MEA_SEED=%llu\n", first_seed());
	srandom(first_seed());
}

/* The variants of a fixture share MEA_SECONDS equally. */
static inline __u64 soak_deadline(const struct __test_metadata *test)
{
	const struct __fixture_variant_metadata *variant = test->fixture->variant;
	int count = 1;

	while ((variant = variant->next))
		count++;
	return now_ns() + number_from("MEA_SECONDS", 0) * 1000 * MSEC / count;
}

#endif
