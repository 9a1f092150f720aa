// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "stop.h"
#include "work.h"

#define EXCERPT	60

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

static void give_up(struct worker *worker, struct job *job)
{
	if (*worker->dead_letters.path && send_dead_letter(&worker->dead_letters, job))
		report_job(job, "went to ", worker->dead_letters.path);
	else
		report_unhandled(job->data, job->len);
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

void job_try(struct worker *worker, struct job *job)
{
	pid_t pid = 0;

	/* Only SIGTERM has the patience for more tries, and only if nobody else could make them. */
	if (job->retry_at && stop_signal() &&
	    (stop_signal() != SIGTERM || channel_has(&worker->source, MEA_OPT_ACK))) {
		abandon(worker, job);
		return;
	}
	if (job->reply.fd >= 0) {
		close_output(job);
		job->output = memfd_create("mea-reply", MFD_CLOEXEC);
		if (job->output < 0)
			pid = -errno;
	}
	pid = pid ?: program_start(&worker->program, job->data, job->len, job->output);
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
		if (!i && extra->fds[i] >= 0 && !mea_get_stat(extra->fds[i], &reply))
			job->reply.fd = extra->fds[i];
		else if (extra->fds[i] >= 0)
			close(extra->fds[i]);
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
	struct buf output = {};
	struct mea_stat stat;
	int err = mea_get_stat(job->reply.fd, &stat);

	lseek(job->output, 0, SEEK_SET);
	err = err ?: read_all(job->output, &output, stat.config.max_size);
	/* No message is empty, and none at all would tell the caller that we failed. */
	if (!output.len)
		buf_puts(&output, "\n");
	if (!err) {
		err = mea_reply(job->reply, output.data, output.len, NULL);
		job->reply.fd = -1;
	}
	buf_free(&output);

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

	snprintf(detail, sizeof(detail), "%s %d (try %" PRIu64 " of %" PRIu64 ")",
		 killed ? "signal" : "exit status",
		 killed ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status),
		 job->tries, worker->max_tries);
	report_job(job, "failed with ", detail);
	if (job->tries >= worker->max_tries)
		give_up(worker, job);
	else
		job->retry_at = mea_deadline_in(worker->retry_delay);
}
