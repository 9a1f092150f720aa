// SPDX-License-Identifier: MIT
/* A new SOCK_SEQPACKET connection for each request, to an abstract address */
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "transport.h"

struct server {
	struct sockaddr_un address;
	socklen_t size;
};

static struct server server = { .address.sun_family = AF_UNIX, .size = sizeof(server.address) };

static void connect_create(struct link *link)
{
	struct sockaddr *address = (struct sockaddr *)&server.address;
	int fd = CHECK(socket(AF_UNIX, SOCK_SEQPACKET, 0));

	/* Given only the family, the kernel picks a free name. */
	CHECK(bind(fd, address, sizeof(sa_family_t)));
	CHECK(getsockname(fd, address, &server.size));
	CHECK(listen(fd, SOMAXCONN));
	link->fds[RECEIVER] = fd;
}

static void connect_call(struct link *link, struct iovec *reply)
{
	link->fd = CHECK(socket(AF_UNIX, SOCK_SEQPACKET, 0));
	CHECK(connect(link->fd, (struct sockaddr *)&server.address, server.size));
	socket_call(link, reply);
	CHECK(close(link->fd));
}

static void connect_serve(struct link *link)
{
	link->fd = CHECK(accept(link->fds[RECEIVER], NULL, NULL));
	socket_serve(link);
	CHECK(close(link->fd));
}

const struct transport connect_transport = {
	.name = "connect",
	.patterns = CARRIES(CALL),
	.create = connect_create,
	.call = connect_call,
	.serve = connect_serve,
};
