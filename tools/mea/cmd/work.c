// SPDX-License-Identifier: MIT
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "stop.h"
#include "work.h"

enum { JOBS, MAX_TRIES, RETRY_DELAY, DEAD_LETTER };

static const struct flag flags[] = {
	[JOBS] = { "--jobs", "run up to N at once (1)", FLAG_COUNT, "N", .alias = "-j" },
	[MAX_TRIES] = { "--max-tries", "give a message up after N tries (3)", FLAG_COUNT, "N" },
	[RETRY_DELAY] = { "--retry-delay", "wait this long between tries (0)", FLAG_TIME, "T" },
	[DEAD_LETTER] = { "--dead-letter", "send what was given up there, not to stderr",
			  FLAG_TEXT, "NAME" },
	{}
};

/*
 * A redelivered message may be what killed its last worker. Taking no other
 * beside it keeps it from using up their tries too.
 */
static bool wants_message(const struct worker *worker)
{
	uint64_t count = 0;

	for (const struct job *job = worker->jobs; job; job = job->next, count++)
		if (job->redelivered)
			return false;
	return count < worker->max_jobs && !worker->finishing && !stop_signal();
}

/* Returns whether there was a message. */
static bool take(struct worker *worker, char *space)
{
	struct channel *source = &worker->source;
	struct mea_msg msg = mea_msg_of(space, source->stat.config.max_size);
	struct mea_extra extra = {};
	int ret = program_recheck(&worker->program);
	/* A sender that does not wait gets through a rendezvous only if we do. */
	bool wait = !worker->jobs && source->stat.config.capacity == MEA_CAPACITY_RENDEZVOUS;

	if (ret) {
		worker->status = fail_program(&worker->program, ret);
		worker->finishing = true;
		return false;
	}
	ret = mea_recv_batch(source->rx, &msg, &extra, 1, 0, wait ? MEA_FOREVER : MEA_NO_WAIT);
	if (ret > 0) {
		loss_check(&worker->loss, source, &msg, 1);
		job_begin(worker, &msg, &extra);
	} else if (ret != -EAGAIN && ret != -EINTR) {
		if (ret)
			worker->status = fail_recv(source, ret);
		worker->finishing = true;
	}
	return ret > 0;
}

static void collect_exits(struct worker *worker, int exits)
{
	struct signalfd_siginfo info;
	int wait_status;
	pid_t pid;

	if (read(exits, &info, sizeof(info)) < 0)
		return;
	while ((pid = waitpid(-1, &wait_status, WNOHANG)) > 0) {
		struct job *job = worker->jobs;

		while (job && job->pid != pid)
			job = job->next;
		if (job)
			job_exited(worker, job, wait_status);
	}
}

/* Starts the tries that are due, and returns when the next one is. */
static uint64_t retry(struct worker *worker)
{
	uint64_t now = mea_deadline_in(0), soonest = UINT64_MAX;

	for (struct job *next, *job = worker->jobs; job; job = next) {
		next = job->next;
		if (!job->pid && (job->retry_at <= now || stop_signal()))
			job_try(worker, job);
		else if (!job->pid)
			soonest = MIN(soonest, job->retry_at);
	}
	return soonest;
}

/* Sleeps until a child ends or prints, a wanted message comes, or @deadline. */
static void await_event(struct worker *worker, int exits, uint64_t deadline)
{
	struct timespec left = time_until(deadline);
	size_t count = 2;

	for (const struct job *job = worker->jobs; job; job = job->next)
		count += job->output >= 0;

	struct pollfd files[count], *file = files;

	*file++ = (struct pollfd){ exits, POLLIN, 0 };
	*file++ = (struct pollfd){ wants_message(worker) ? worker->source.fd : -1, POLLIN, 0 };
	for (const struct job *job = worker->jobs; job; job = job->next)
		if (job->output >= 0)
			*file++ = (struct pollfd){ job->output, POLLIN, 0 };
	ppoll(files, count, &left, NULL);
}

static void serve(struct worker *worker, int exits, char *space)
{
	for (;;) {
		uint64_t next_try;

		for (struct job *job = worker->jobs; job; job = job->next)
			job_collect(job);
		collect_exits(worker, exits);
		next_try = retry(worker);
		if (wants_message(worker) && take(worker, space))
			continue;
		if (!worker->jobs && !wants_message(worker))
			return;
		await_event(worker, exits, next_try);
	}
}

/* Returns a descriptor that is readable once a child has ended. */
static int watch_exits(void)
{
	sigset_t set;

	/* If it stayed ignored, the kernel would discard the exit statuses. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static enum status open_channels(struct worker *worker, const char *name, const char *dead_letters)
{
	enum status status = STATUS_DONE;

	if (dead_letters)
		status = channel_open(&worker->dead_letters, dead_letters, USE_SEND);
	status = status ?: channel_open(&worker->source, name, USE_RECEIVE);
	if (!status && dead_letters && worker->dead_letters.stat.id == worker->source.stat.id)
		return misuse("%s cannot be its own dead-letter queue; create another",
			      worker->source.path);
	return status;
}

static enum status run(const struct args *args)
{
	struct worker worker = {
		.max_jobs = number_or(args, JOBS, 1),
		.max_tries = number_or(args, MAX_TRIES, 3),
		.retry_delay = number_or(args, RETRY_DELAY, 0),
	};
	struct buf space = {};
	enum status status;
	int exits;

	if (args->dashes != 1)
		return misuse("put -- between NAME and COMMAND, as in `mea work jobs -- gzip {}`");
	exits = watch_exits();
	if (exits < 0)
		return fail("cannot watch for child processes: %m; %s", remedy_for(-errno));
	stop_catch();
	/* Losing the reader of our diagnostics must not cut a job short. */
	stop_on(SIGPIPE);
	status = program_find(&worker.program, args->operands + 1, args->count - 1) ?:
		 open_channels(&worker, args->operands[0], args->flag[DEAD_LETTER].text);
	if (status)
		return status;
	if (!buf_reserve(&space, worker.source.stat.config.max_size))
		return fail_memory();
	loss_start(&worker.loss, &worker.source);
	serve(&worker, exits, space.data);
	loss_finish(&worker.loss, &worker.source);
	buf_free(&space);
	/* SIGTERM is the orderly way to end a worker; a shell wants to hear of the others. */
	return stop_signal() == SIGTERM ? worker.status : stop_finish(worker.status);
}

static const struct syntax syntax = {
	.flags = flags, .operands = "NAME -- COMMAND [ARG | {}]...",
	.min_operands = 2, .max_operands = INT_MAX,
	.notes =
"COMMAND gets the message on standard input, and in place of {} without its\n"
"terminator. Exit status 0 acknowledges it. Only a queue created with --ack\n"
"keeps the message of a worker that is killed.\n",
};

const struct command work_command = {
	"work", "Run a command for each message", &syntax, run
};
