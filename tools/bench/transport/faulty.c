// SPDX-License-Identifier: MIT
/* Pipes that mistreat messages, to show that the checks notice */
#include "transport.h"

#define EVERY	100

static bool strikes(void)
{
	static unsigned int messages;

	return ++messages % EVERY == 0;
}

static void faulty_pair(const struct shape *shape, int fds[2])
{
	pipe_transport.pair(shape, fds);
}

/* One wrong bit in the middle, from the first strike on */
static size_t garbling_send(struct link *link, const struct iovec *messages, size_t count)
{
	unsigned char *bytes = messages->iov_base;

	if (strikes())
		bytes[messages->iov_len / 2] |= 0x80;
	return fd_send(link, messages, count);
}

static size_t losing_send(struct link *link, const struct iovec *messages, size_t count)
{
	return strikes() ? 1 : fd_send(link, messages, count);
}

static size_t repeating_send(struct link *link, const struct iovec *messages, size_t count)
{
	if (strikes())
		fd_send(link, messages, count);
	return fd_send(link, messages, count);
}

#define FAULTY(fault) {				\
	.name = #fault,				\
	.patterns = CARRIES(QUEUE),		\
	.pair = faulty_pair,			\
	.send = fault##_send,			\
	.receive = fd_receive,			\
}

const struct transport garbling_transport = FAULTY(garbling);
const struct transport losing_transport = FAULTY(losing);
const struct transport repeating_transport = FAULTY(repeating);
