// SPDX-License-Identifier: MIT
/*
 * Producers send a file's lines to competing workers that wait with epoll:
 * through a channel, and then through a pipe.
 *
 * A message is a line's number and its bytes. A worker compares those with the
 * file, and counts the number in a table that all share.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "demo.h"

#define PRODUCERS	4
#define WORKERS		4
/* A short file is sent repeatedly, up to either of these, so that it can be timed. */
#define ENOUGH_LINES	50000
#define ENOUGH_BYTES	(16 << 20)

struct record {
	uint32_t number;
	uint32_t len;
	char line[];
};

struct job {
	const struct text *text;
	size_t total;		/* lines to send */
	size_t record_size;	/* of the longest */
	bool padded;		/* every record has that size */
	int tx, rx;
	atomic_uint *arrivals;	/* by number */
	size_t *shares;		/* by worker */
};

static struct record *new_record(const struct job *job)
{
	struct record *record = calloc(1, job->record_size);

	if (!record)
		err(1, "calloc");
	return record;
}

static size_t size_of(const struct job *job, size_t len)
{
	return job->padded ? job->record_size : sizeof(struct record) + len;
}

static void producer(void *context, size_t index)
{
	const struct job *job = context;
	struct record *record = new_record(job);

	close(job->rx);
	for (size_t number = index; number < job->total; number += PRODUCERS) {
		size_t len;
		const char *line = text_line(job->text, number % job->text->lines, &len);

		record->number = number;
		record->len = len;
		memcpy(record->line, line, len);
		if (write(job->tx, record, size_of(job, len)) < 0)
			err(1, "write");
	}
}

static void work_on(const struct job *job, const struct record *record, size_t size)
{
	size_t len;
	const char *line = text_line(job->text, record->number % job->text->lines, &len);

	if (record->number >= job->total || record->len != len ||
	    size != size_of(job, len) || memcmp(record->line, line, len))
		errx(1, "FAILED: a line arrived changed");
	job->arrivals[record->number]++;
}

static void worker(void *context, size_t index)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLEXCLUSIVE };
	const struct job *job = context;
	struct record *record = new_record(job);
	int epoll = epoll_create1(0);
	size_t share = 0;
	ssize_t size;

	close(job->tx);
	if (epoll < 0 || epoll_ctl(epoll, EPOLL_CTL_ADD, job->rx, &event))
		err(1, "epoll");

	/* EOF comes when the last producer has exited and the queue is empty. */
	while ((size = read(job->rx, record, job->record_size))) {
		if (size > 0) {
			work_on(job, record, size);
			share++;
		} else if (errno != EAGAIN) {
			err(1, "read");
		} else if (epoll_wait(epoll, &event, 1, -1) < 0 && errno != EINTR) {
			err(1, "epoll_wait");
		}
	}
	job->shares[index] = share;
}

static void run(struct job *job, const char *name, int tx, int rx)
{
	uint64_t start = mea_deadline_in(0);
	double seconds;

	job->tx = tx;
	job->rx = rx;
	job->arrivals = shared_memory(job->total * sizeof(*job->arrivals));
	job->shares = shared_memory(WORKERS * sizeof(*job->shares));
	if (fcntl(rx, F_SETFL, O_NONBLOCK))
		err(1, "fcntl");

	for (size_t i = 0; i < WORKERS; i++)
		spawn(worker, job, i);
	for (size_t i = 0; i < PRODUCERS; i++)
		spawn(producer, job, i);
	close(tx);
	close(rx);
	await_children();
	seconds = (mea_deadline_in(0) - start) / 1e9;

	for (size_t number = 0; number < job->total; number++)
		if (job->arrivals[number] != 1)
			errx(1, "FAILED: line %zu arrived %u times",
			     number % job->text->lines + 1, job->arrivals[number]);
	printf("   %-8s %8.0f lines/s   each intact and exactly once:", name,
	       job->total / seconds);
	for (size_t i = 0; i < WORKERS; i++)
		printf("%s %zu", i ? " +" : "", job->shares[i]);
	putchar('\n');
}

static size_t passes_over(const struct text *text)
{
	size_t passes = 1;

	while (passes * text->lines < ENOUGH_LINES && passes * text->size < ENOUGH_BYTES)
		passes++;
	return passes;
}

void scene_workers(const struct text *text)
{
	struct mea_config config = mea_config_default(MEA_KIND_MPMC);
	size_t passes = passes_over(text);
	struct job job = {
		.text = text,
		.total = passes * text->lines,
		.record_size = sizeof(struct record) + text->longest,
	};
	struct mea_pair channel;
	int fds[2];

	printf("   %d producers send %zu lines", PRODUCERS, job.total);
	if (passes > 1)
		printf(" (the file %zu times)", passes);
	printf(" to %d workers in epoll.\n", WORKERS);

	config.max_size = job.record_size;
	channel = create_channel(&config);
	run(&job, "channel", channel.tx.fd, channel.rx.fd);

	if (job.record_size > PIPE_BUF) {
		printf("   pipe     cannot do this: it tears messages above %d bytes.\n", PIPE_BUF);
		return;
	}
	if (pipe(fds))
		err(1, "pipe");
	job.padded = true;
	run(&job, "pipe", fds[1], fds[0]);
	printf("   A pipe keeps no boundaries, so its lines were padded to %zu bytes.\n",
	       text->longest);
}
