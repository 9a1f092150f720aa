// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "stop.h"
#include "work.h"

#define EXCERPT		60
#define PIPE_SIZE	(64 << 10)

static void report_job(const struct job *job, const char *what, const char *detail)
{
	size_t len = without_terminator(job->data, job->len);

	report("message %" PRIu64 " '%.*s%s' %s%s", job->seq, (int)MIN(len, EXCERPT), job->data,
	       len > EXCERPT ? "..." : "", what, detail);
}

static void close_output(struct job *job)
{
	if (job->output >= 0)
		close(job->output);
	job->output = -1;
}

static void end(struct worker *worker, struct job *job, bool handled)
{
	struct job **link = &worker->jobs;
	int err = 0;

	if (channel_has(&worker->source, MEA_OPT_ACK))
		err = (handled ? mea_ack : mea_nack)(worker->source.rx, &job->seq, 1);
	if (err < 0) {
		report_job(job, "cannot be acknowledged, and will come again: ", strerror(-err));
		worker->status = STATUS_ERROR;
	}
	if (job->reply.fd >= 0)
		close(job->reply.fd);
	close_output(job);
	buf_free(&job->printed);
	while (*link != job)
		link = &(*link)->next;
	*link = job->next;
	free(job);
}

static bool send_dead_letter(struct channel *channel, const struct job *job)
{
	struct mea_msg msg = mea_msg_of(job->data, job->len);
	int ret = mea_send_batch(channel->tx, &msg, NULL, 1, MEA_NO_WAIT);

	if (ret == -EAGAIN && !stop_signal()) {
		report("waiting for room in the dead-letter queue %s", channel->path);
		ret = mea_send_batch(channel->tx, &msg, NULL, 1, MEA_FOREVER);
	}
	if (ret == -EMSGSIZE)
		fail_size(channel, "the dead letter", job->len);
	else if (ret < 0)
		fail_send(channel, ret, &(struct patience){});
	return ret > 0;
}

/* What fails after a signal may fail because of it, so another worker should decide. */
static bool hands_back(const struct worker *worker)
{
	return stop_signal() && channel_has(&worker->source, MEA_OPT_ACK);
}

static void give_up(struct worker *worker, struct job *job)
{
	if (*worker->dead_letters.path && send_dead_letter(&worker->dead_letters, job)) {
		report_job(job, "went to ", worker->dead_letters.path);
	} else if (!hands_back(worker)) {
		report_unhandled(job->data, job->len);
	} else {
		report_job(job, "returned to ", worker->source.path);
		end(worker, job, false);
		return;
	}
	worker->status = STATUS_ERROR;
	end(worker, job, true);
}

/* The worker ends for a reason of its own; the message is kept as well as can be. */
static void abandon(struct worker *worker, struct job *job)
{
	worker->finishing = true;
	if (channel_has(&worker->source, MEA_OPT_ACK))
		end(worker, job, false);
	else
		give_up(worker, job);
}

/* A pipe, since a job that opened /dev/stdout would truncate a file. */
static pid_t start_serving(const struct program *program, struct job *job)
{
	int ends[2];
	pid_t pid;

	buf_free(&job->printed);
	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	job->output = ends[0];
	fcntl(job->output, F_SETFL, O_NONBLOCK);
	pid = program_start(program, job->data, job->len, ends[1]);
	close(ends[1]);
	return pid;
}

bool job_collect(struct job *job)
{
	char data[PIPE_SIZE];
	ssize_t len;

	if (job->output < 0)
		return false;
	len = read(job->output, data, sizeof(data));
	if (!len)
		close_output(job);
	/* The rest of a reply that is too long is dropped, so that the job can finish. */
	if (len > 0 && job->printed.len <= job->reply_limit)
		buf_add(&job->printed, data, len);
	return len > 0;
}

void job_try(struct worker *worker, struct job *job)
{
	pid_t pid;

	/* Only SIGTERM has the patience for more tries, and only if nobody else could make them. */
	if (job->retry_at && stop_signal() &&
	    (stop_signal() != SIGTERM || channel_has(&worker->source, MEA_OPT_ACK))) {
		abandon(worker, job);
		return;
	}
	if (job->reply.fd >= 0)
		pid = start_serving(&worker->program, job);
	else
		pid = program_start(&worker->program, job->data, job->len, -1);
	if (pid == -E2BIG) {
		report_job(job, "cannot replace {}, as it is too long or has a NUL; ",
			   "read it from standard input");
		give_up(worker, job);
	} else if (pid < 0) {
		worker->status = fail_program(&worker->program, pid);
		abandon(worker, job);
	} else {
		job->pid = pid;
		job->tries++;
	}
}

void job_begin(struct worker *worker, const struct mea_msg *msg, const struct mea_extra *extra)
{
	const void *data = (const void *)(uintptr_t)msg->data;
	struct job *job = malloc(sizeof(*job) + msg->len);
	struct mea_stat reply;

	if (!job) {
		report_unhandled(data, msg->len);
		worker->status = fail_memory();
		worker->finishing = true;
		return;
	}
	*job = (struct job){
		.next = worker->jobs,
		.seq = msg->seq,
		.tries = MAX(extra->deliveries, 1) - 1,
		.redelivered = extra->deliveries > 1,
		.reply.fd = -1,
		.output = -1,
		.len = msg->len,
	};
	memcpy(job->data, data, msg->len);
	worker->jobs = job;

	for (uint32_t i = 0; i < extra->nr_fds; i++) {
		if (!i && extra->fds[i] >= 0 && !mea_get_stat(extra->fds[i], &reply)) {
			job->reply.fd = extra->fds[i];
			job->reply_limit = reply.config.max_size;
		} else if (extra->fds[i] >= 0) {
			close(extra->fds[i]);
		}
	}

	if (job->tries < worker->max_tries) {
		job_try(worker, job);
		return;
	}
	report_job(job, "has used up its tries; workers that ended while holding it: ",
		   format_rounded(job->tries).text);
	give_up(worker, job);
}

static void send_reply(struct worker *worker, struct job *job)
{
	struct buf *output = &job->printed;
	int err = -ENOMEM;

	/* Not until EOF: the job may have left a process behind that has the pipe. */
	while (!output->failed && output->len <= job->reply_limit && job_collect(job))
		;
	/* No message is empty, and none at all would tell the caller that we failed. */
	if (!output->len)
		buf_puts(output, "\n");
	if (!output->failed) {
		err = mea_reply(job->reply, output->data, output->len, NULL);
		job->reply.fd = -1;
	}

	if (err == -EPIPE) {
		report_job(job, "was done, but its caller had gone", "");
	} else if (err) {
		report_job(job, "was done, but its reply is lost: ", err != -EMSGSIZE ?
			   strerror(-err) : "it is more than the caller takes; print less");
		worker->status = STATUS_ERROR;
	}
}

void job_exited(struct worker *worker, struct job *job, int wait_status)
{
	bool killed = WIFSIGNALED(wait_status);
	char detail[128];

	job->pid = 0;
	if (!wait_status) {
		if (job->reply.fd >= 0)
			send_reply(worker, job);
		end(worker, job, true);
		return;
	}

	close_output(job);
	snprintf(detail, sizeof(detail), "%s %d (try %" PRIu64 " of %" PRIu64 ")",
		 killed ? "signal" : "exit status",
		 killed ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status),
		 job->tries, worker->max_tries);
	report_job(job, "failed with ", detail);
	if (job->tries >= worker->max_tries && !hands_back(worker))
		give_up(worker, job);
	else
		job->retry_at = mea_deadline_in(worker->retry_delay);
}
