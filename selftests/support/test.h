/* SPDX-License-Identifier: GPL-2.0 */
/* The one header for a test of the raw ABI, which ends with TEST_MAIN. */
#ifndef SUPPORT_TEST_H
#define SUPPORT_TEST_H

#include <fcntl.h>
#include <kselftest_harness.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "base.h"
#include "channel.h"
#include "cleanup.h"
#include "fault.h"
#include "message.h"
#include "peer.h"
#include "user.h"

#define ASSERT_TOTALS(fd, sent_, received_, dropped_) do {		\
	struct mea_stat totals = stat_of(fd);				\
									\
	ASSERT_EQ(sent_, totals.sent);					\
	ASSERT_EQ(received_, totals.received);				\
	ASSERT_EQ(dropped_, totals.dropped);				\
} while (0)

/* For a case that wants variants or a timeout of its own, and no set-up */
#define PLAIN_FIXTURE(name)						\
	FIXTURE(name) {};						\
	FIXTURE_SETUP(name) {}						\
	FIXTURE_TEARDOWN(name) {}

/* A deadline that a test waits for, and one that it never reaches */
#define SOON	(now_ns() + 10 * MSEC)
#define LATE	(now_ns() + 3600000 * MSEC)

#define TEST_MAIN							\
	int main(int argc, char **argv)					\
	{								\
		cleanup_init();						\
		exit(test_harness_run(argc, argv));			\
	}

#endif
