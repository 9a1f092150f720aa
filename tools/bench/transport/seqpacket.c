// SPDX-License-Identifier: MIT
/* A connected pair of SOCK_SEQPACKET sockets, and I/O on any datagram socket */
#include <limits.h>
#include <sys/socket.h>

#include "transport.h"

/* The kernel doubles a buffer's size, and counts each sk_buff against it. */
#define HALF_SKB_OVERHEAD	512

static void seqpacket_pair(const struct shape *shape, int fds[2])
{
	uint64_t wanted = (uint64_t)shape->depth * (shape->size + HALF_SKB_OVERHEAD);
	int bytes = wanted < INT_MAX ? wanted : INT_MAX;

	CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, fds));
	CHECK(setsockopt(fds[SENDER], SOL_SOCKET, SO_SNDBUFFORCE, &bytes, sizeof(bytes)));
}

/* Headers for a batch, which are set up anew only for another batch. */
static struct mmsghdr *headers_for(struct link *link, const struct iovec *messages)
{
	struct mmsghdr *headers = link->state;
	size_t batch = link->shape->batch;

	if (!headers)
		link->state = headers = allocate(batch, sizeof(*headers));
	if (headers->msg_hdr.msg_iov == messages)
		return headers;
	for (size_t i = 0; i < batch; i++) {
		headers[i].msg_hdr.msg_iov = (struct iovec *)messages + i;
		headers[i].msg_hdr.msg_iovlen = 1;
	}
	return headers;
}

size_t socket_send(struct link *link, const struct iovec *messages, size_t count)
{
	if (count > 1)
		return CHECK(sendmmsg(link->fd, headers_for(link, messages), count, 0));
	CHECK(send(link->fd, messages->iov_base, messages->iov_len, 0));
	return 1;
}

size_t socket_receive(struct link *link)
{
	struct iovec *first = link->received;
	struct mmsghdr *headers;
	size_t count;

	if (link->shape->batch == 1) {
		first->iov_len = CHECK(recv(link->fd, first->iov_base, link->shape->size, 0));
		return 1;
	}
	headers = headers_for(link, link->buffers);
	count = CHECK(recvmmsg(link->fd, headers, link->shape->batch, MSG_WAITFORONE, NULL));
	for (size_t i = 0; i < count; i++)
		link->received[i].iov_len = headers[i].msg_len;
	return count;
}

void socket_call(struct link *link, struct iovec *reply)
{
	socket_send(link, link->buffers, 1);
	reply->iov_len = CHECK(recv(link->fd, reply->iov_base, link->shape->size, 0));
}

void socket_serve(struct link *link)
{
	socket_send(link, link->received, socket_receive(link));
}

const struct transport seqpacket_transport = {
	.name = "seqpacket",
	.patterns = CARRIES(QUEUE) | CARRIES(CALL),
	.pair = seqpacket_pair,
	.send = socket_send,
	.receive = socket_receive,
	.call = socket_call,
	.serve = socket_serve,
};
