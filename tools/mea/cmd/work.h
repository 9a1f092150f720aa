/* SPDX-License-Identifier: MIT */
/* `mea work`: work.c takes messages and waits, work_job.c sees each one through. */
#ifndef MEA_CMD_WORK_H
#define MEA_CMD_WORK_H

#include "loss.h"
#include "work_process.h"

struct job {
	struct job *next;
	uint64_t seq;
	uint64_t tries;		/* those of workers that died included */
	bool redelivered;
	pid_t pid;		/* 0 while it waits for its next try */
	uint64_t retry_at;
	struct mea_nowait_sender reply;	/* negative unless a caller waits */
	size_t reply_limit;
	int output;		/* the pipe that brings the reply, or -1 */
	struct buf printed;	/* what has come through it */
	size_t len;
	char data[];
};

struct worker {
	struct channel source;
	struct channel dead_letters;	/* if its path is not empty */
	struct program program;
	uint64_t max_jobs;
	uint64_t max_tries;
	uint64_t retry_delay;
	struct loss loss;
	struct job *jobs;
	bool finishing;		/* takes no more messages */
	enum status status;
};

/* Each of these may end the job, which frees it. */
void job_begin(struct worker *worker, const struct mea_msg *msg, const struct mea_extra *extra);
void job_try(struct worker *worker, struct job *job);
void job_exited(struct worker *worker, struct job *job, int wait_status);

/* Reads some of the reply without waiting, and returns whether there was any. */
bool job_collect(struct job *job);

#endif
