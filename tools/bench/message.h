/* SPDX-License-Identifier: MIT */
/*
 * The messages, and the check that each gets, whatever carried it.
 *
 * A message is an array of words: its id, a fixed pattern, and the id's hash.
 * Reading all of it would cost as much as the copy that is being measured, so
 * the check reads both ends and one word of the pattern, a different one from
 * message to message.
 */
#ifndef MESSAGE_H
#define MESSAGE_H

#include <sys/uio.h>

#include "bench.h"

#define MESSAGE_MIN	(3 * sizeof(uint64_t))

/* An id is the sender's index above its own count of messages, from 1. */
#define SENDER_SHIFT	48

static inline uint64_t message_id(size_t sender, uint64_t number)
{
	return (uint64_t)sender << SENDER_SHIFT | number;
}

static inline uint64_t message_hash(uint64_t id)
{
	uint64_t hash = id * 0x9e3779b97f4a7c15;

	return hash ^ hash >> 32;
}

static inline uint64_t message_pattern(size_t word)
{
	return word * 0x0101010101010101;
}

static inline void message_stamp(const struct iovec *message, uint64_t id)
{
	uint64_t *words = message->iov_base;

	words[0] = id;
	words[message->iov_len / sizeof(*words) - 1] = message_hash(id);
}

/* A message may lie anywhere in a transport's own buffer. */
typedef uint64_t unaligned_word __attribute__((aligned(1)));

/* Returns the id of a message that is sound. */
static inline uint64_t message_check(const struct iovec *message, size_t size)
{
	const unaligned_word *words = message->iov_base;
	size_t last = size / sizeof(*words) - 1, probe;

	if (message->iov_len != size)
		errx(1, "a message of %zu bytes arrived with %zu", size,
		     message->iov_len);
	probe = 1 + ((uint64_t)(uint32_t)words[last] * (last - 1) >> 32);
	if (words[last] != message_hash(words[0]) ||
	    words[probe] != message_pattern(probe))
		errx(1, "a message arrived corrupted");
	return words[0];
}

static inline void message_expect(const struct iovec *message, size_t size,
				  uint64_t id)
{
	if (message_check(message, size) != id)
		errx(1, "a message was lost, repeated or reordered");
}

#endif
