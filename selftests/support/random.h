/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded random numbers. */
#ifndef SUPPORT_RANDOM_H
#define SUPPORT_RANDOM_H

#include <linux/types.h>
#include <stdbool.h>

struct random {
	__u64 state;	/* any value is a seed */
};

/* SplitMix64 */
static inline __u64 random_next(struct random *random)
{
	__u64 z = random->state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

static inline __u32 below(struct random *random, __u32 limit)
{
	return (random_next(random) >> 32) * limit >> 32;
}

static inline bool one_in(struct random *random, __u32 n)
{
	return !below(random, n);
}

#define ONE_OF(random, ...) ({						\
	const __u32 choices_[] = { __VA_ARGS__ };			\
									\
	choices_[below(random, sizeof(choices_) / sizeof(__u32))];	\
})

#endif
