// SPDX-License-Identifier: MIT
/* POSIX message queues */
#include <fcntl.h>
#include <mqueue.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "transport.h"

static void posix_mq_create(struct link *link)
{
	struct mq_attr attributes = {
		.mq_maxmsg = link->shape->depth,
		.mq_msgsize = link->shape->size,
	};
	struct rlimit unlimited = { RLIM_INFINITY, RLIM_INFINITY };
	char name[32];

	CHECK(setrlimit(RLIMIT_MSGQUEUE, &unlimited));
	snprintf(name, sizeof(name), "/mea-bench.%d", getpid());
	link->fds[SENDER] = CHECK(mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600, &attributes));
	link->fds[RECEIVER] = link->fds[SENDER];
	CHECK(mq_unlink(name));
}

static size_t posix_mq_send(struct link *link, const struct iovec *messages, size_t count)
{
	(void)count;
	CHECK(mq_send(link->fd, messages->iov_base, messages->iov_len, 0));
	return 1;
}

static size_t posix_mq_receive(struct link *link)
{
	struct iovec *message = link->received;

	message->iov_len = CHECK(mq_receive(link->fd, message->iov_base, link->shape->size, NULL));
	return 1;
}

const struct transport mq_transport = {
	.name = "mq",
	.patterns = CARRIES(QUEUE),
	.create = posix_mq_create,
	.send = posix_mq_send,
	.receive = posix_mq_receive,
};
