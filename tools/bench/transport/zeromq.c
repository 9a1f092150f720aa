// SPDX-License-Identifier: MIT
/*
 * ZeroMQ over ipc://. Each receiver binds, and each sender connects to all.
 *
 * A queue is PUSH and PULL. A broadcast is PUB and SUB, in the XPUB form that
 * can lose nothing: it waits for every subscription, and blocks when full.
 * The library batches on its own, so a batch is sent message by message.
 */
#include <limits.h>
#include <stdio.h>
#include <zmq.h>

#include "transport.h"

static void set_option(struct link *link, int option, int value)
{
	CHECK(zmq_setsockopt(link->state, option, &value, sizeof(value)));
}

static const char *address_of(struct link *link, size_t receiver)
{
	static char address[PATH_MAX];

	snprintf(address, sizeof(address), "ipc://%s/zeromq.%u.%zu",
		 scratch_directory(), link->id, receiver);
	return address;
}

static void open_socket(struct link *link, int type)
{
	static void *context;

	if (!context)
		context = zmq_ctx_new();
	link->state = zmq_socket(context, type);
	if (!link->state)
		errx(1, "zmq_socket: %s", zmq_strerror(errno));
	set_option(link, ZMQ_SNDHWM, link->shape->depth);
	set_option(link, ZMQ_RCVHWM, link->shape->depth);
	/* A sender may start before a receiver has bound. */
	set_option(link, ZMQ_RECONNECT_IVL, 5);
}

static void open_sender(struct link *link, bool broadcast)
{
	size_t receivers = link->shape->receivers;
	char subscription;

	open_socket(link, broadcast ? ZMQ_XPUB : ZMQ_PUSH);
	if (broadcast) {
		set_option(link, ZMQ_XPUB_NODROP, true);
		set_option(link, ZMQ_XPUB_VERBOSE, true);
	}
	for (size_t i = 0; i < receivers; i++)
		CHECK(zmq_connect(link->state, address_of(link, i)));
	for (size_t i = 0; broadcast && i < receivers; i++)
		CHECK(zmq_recv(link->state, &subscription, 1, 0));
}

static void zeromq_open(struct link *link, enum side side, size_t index)
{
	bool broadcast = link->shape->pattern == PATTERN_BROADCAST;

	if (side == SENDER) {
		open_sender(link, broadcast);
		return;
	}
	open_socket(link, broadcast ? ZMQ_SUB : ZMQ_PULL);
	if (broadcast)
		CHECK(zmq_setsockopt(link->state, ZMQ_SUBSCRIBE, "", 0));
	CHECK(zmq_bind(link->state, address_of(link, index)));
}

static size_t zeromq_send(struct link *link, const struct iovec *messages, size_t count)
{
	for (size_t i = 0; i < count; i++)
		CHECK(zmq_send(link->state, messages[i].iov_base, messages[i].iov_len, 0));
	return count;
}

/* The message is checked where the library has it, which spares it a copy. */
static size_t zeromq_receive(struct link *link)
{
	static zmq_msg_t message;
	static bool initialised;

	if (!initialised)
		initialised = !zmq_msg_init(&message);
	link->received->iov_len = CHECK(zmq_msg_recv(&message, link->state, 0));
	link->received->iov_base = zmq_msg_data(&message);
	return 1;
}

const struct transport zeromq_transport = {
	.name = "zeromq",
	.patterns = CARRIES(QUEUE) | CARRIES(BROADCAST),
	.open = zeromq_open,
	.send = zeromq_send,
	.receive = zeromq_receive,
};
