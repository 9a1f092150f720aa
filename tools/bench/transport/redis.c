// SPDX-License-Identifier: MIT
/*
 * Redis's reliable queue: LPUSH, then BLMOVE to a list of jobs in progress and
 * LREM from it. The run has a server of its own, which saves nothing and
 * listens only on a Unix socket. Each LREM travels with the next BLMOVE.
 */
#include <hiredis/hiredis.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "team.h"
#include "transport.h"

#define CONNECT_POLL_US	2000

static char socket_path[PATH_MAX];
static bool ack_pending;

static void run_redis(void *context, size_t index)
{
	static const char * const arguments[] = {
		"redis-server", "--port", "0", "--unixsocket", socket_path,
		"--save", "", "--appendonly", "no", "--logfile", "/dev/null", NULL
	};

	(void)context;
	(void)index;
	CHECK(chdir(scratch_directory()));
	execvp(arguments[0], (char **)arguments);
	/*
	 * Debian's redis-server package starts a service, and its program is
	 * a link to this one from redis-tools, which goes by its argv[0].
	 */
	execvp("redis-check-rdb", (char **)arguments);
	err(1, "redis-server");
}

static void redis_create(struct link *link)
{
	snprintf(socket_path, sizeof(socket_path), "%s/redis", scratch_directory());
	team_spawn(run_redis, link, 0);
}

/* If the server never comes, the team notices. */
static void redis_open(struct link *link, enum side side, size_t index)
{
	(void)side;
	(void)index;
	for (;;) {
		redisContext *redis = redisConnectUnix(socket_path);

		link->state = redis;
		if (redis && !redis->err)
			return;
		redisFree(redis);
		usleep(CONNECT_POLL_US);
	}
}

static redisReply *get_reply(redisContext *redis, int type)
{
	redisReply *reply;

	if (redisGetReply(redis, (void **)&reply) != REDIS_OK)
		errx(1, "redis: %s", redis->errstr);
	if (reply->type != type)
		errx(1, "redis: unexpected reply: %s", reply->str ?: "no text");
	return reply;
}

static size_t redis_send(struct link *link, const struct iovec *messages, size_t count)
{
	(void)count;
	CHECK(redisAppendCommand(link->state, "LPUSH jobs %b",
				 messages->iov_base, messages->iov_len));
	freeReplyObject(get_reply(link->state, REDIS_REPLY_INTEGER));
	return 1;
}

static size_t redis_receive(struct link *link)
{
	static redisReply *job;

	freeReplyObject(job);
	CHECK(redisAppendCommand(link->state, "BLMOVE jobs taken RIGHT LEFT 0"));
	if (ack_pending) {
		redisReply *removed = get_reply(link->state, REDIS_REPLY_INTEGER);

		if (removed->integer != 1)
			errx(1, "redis lost a job in progress");
		freeReplyObject(removed);
	}
	job = get_reply(link->state, REDIS_REPLY_STRING);
	*link->received = (struct iovec){ job->str, job->len };
	return 1;
}

static void redis_ack(struct link *link, size_t count)
{
	(void)count;
	CHECK(redisAppendCommand(link->state, "LREM taken 1 %b",
				 link->received->iov_base, link->received->iov_len));
	ack_pending = true;
}

const struct transport redis_transport = {
	.name = "redis",
	.patterns = CARRIES(JOBS),
	.create = redis_create,
	.open = redis_open,
	.send = redis_send,
	.receive = redis_receive,
	.ack = redis_ack,
};
