// SPDX-License-Identifier: MIT
/*
 * Netlink multicast, in a network namespace of the run's own.
 *
 * It has no backpressure, so each receiver gets a buffer that holds the whole
 * run. A multicast from userspace also goes to one port, and fails if that is
 * not bound: the first receiver is that port instead of a member of the group.
 */
#include <limits.h>
#include <sched.h>
#include <sys/socket.h>

#include <linux/netlink.h>

#include "transport.h"

#define GROUPS		1U
#define FIRST_PORT	1

static int receivers[MAX_PEERS];

static int netlink_socket(void)
{
	return CHECK(socket(AF_NETLINK, SOCK_RAW, NETLINK_USERSOCK));
}

static void netlink_create(struct link *link)
{
	int bytes = INT_MAX;

	CHECK(unshare(CLONE_NEWNET));
	for (size_t i = 0; i < link->shape->receivers; i++) {
		struct sockaddr_nl address = {
			.nl_family = AF_NETLINK,
			.nl_pid = FIRST_PORT + i,
			.nl_groups = i ? GROUPS : 0,
		};
		int fd = netlink_socket();

		CHECK(setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &bytes, sizeof(bytes)));
		CHECK(bind(fd, (struct sockaddr *)&address, sizeof(address)));
		receivers[i] = fd;
	}
}

static void netlink_open(struct link *link, enum side side, size_t index)
{
	struct sockaddr_nl all = {
		.nl_family = AF_NETLINK, .nl_pid = FIRST_PORT, .nl_groups = GROUPS,
	};

	if (side == RECEIVER) {
		link->fd = receivers[index];
		return;
	}
	link->fd = netlink_socket();
	CHECK(connect(link->fd, (struct sockaddr *)&all, sizeof(all)));
}

const struct transport netlink_transport = {
	.name = "netlink",
	.patterns = CARRIES(BROADCAST),
	.create = netlink_create,
	.open = netlink_open,
	.send = socket_send,
	.receive = socket_receive,
};
