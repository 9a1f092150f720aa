// SPDX-License-Identifier: MIT
/* Links, and the operations that the transports with plain fds share */
#include <unistd.h>

#include "message.h"
#include "transport.h"

struct iovec *batch_create(const struct shape *shape)
{
	struct iovec *batch = allocate(shape->batch, sizeof(*batch));
	uint64_t *words = allocate(shape->batch, shape->size);

	for (size_t i = 0; i < shape->batch; i++) {
		batch[i] = (struct iovec){ words, shape->size };
		for (size_t word = 0; word < shape->size / sizeof(*words); word++)
			*words++ = message_pattern(word);
	}
	return batch;
}

static void require_pattern(const struct transport *transport,
			    const struct shape *shape)
{
	if (!(transport->patterns & 1U << shape->pattern))
		errx(1, "%s cannot carry this workload", transport->name);
}

void require_pair(const struct transport *transport, const struct shape *shape)
{
	require_pattern(transport, shape);
	if (!transport->pair || shape->batch > 1)
		errx(1, "this workload needs a pair of plain fds, and no batches");
}

struct link *link_create(const struct transport *transport, const struct shape *shape)
{
	struct link *link = allocate(1, sizeof(*link));
	static unsigned int links;

	require_pattern(transport, shape);
	link->transport = transport;
	link->shape = shape;
	link->id = links++;
	link->buffers = batch_create(shape);
	link->received = allocate(shape->batch, sizeof(*link->received));
	for (size_t i = 0; i < shape->batch; i++)
		link->received[i].iov_base = link->buffers[i].iov_base;

	if (transport->pair)
		transport->pair(shape, link->fds);
	else if (transport->create)
		transport->create(link);
	return link;
}

void link_open(struct link *link, enum side side, size_t index)
{
	link->fd = link->fds[side];
	if (link->transport->open)
		link->transport->open(link, side, index);
}

size_t fd_send(struct link *link, const struct iovec *messages, size_t count)
{
	(void)count;
	CHECK(write(link->fd, messages->iov_base, messages->iov_len));
	return 1;
}

size_t fd_receive(struct link *link)
{
	struct iovec *message = link->received;

	message->iov_len = CHECK(read(link->fd, message->iov_base, link->shape->size));
	return 1;
}
