// SPDX-License-Identifier: GPL-2.0
/* The kernel's stamp on each message, and the age of the oldest. */
#include <time.h>

#include "support/kinds.h"

#define STAMPED_KINDS(fixture)							\
	ROW(fixture, queue, MPMC, ROOM, .options = MEA_OPT_TIMESTAMPS);		\
	ROW(fixture, everything, MPMC, UNBOUNDED,				\
	    .options = MEA_OPT_TIMESTAMPS | MEA_OPT_CREDENTIALS |		\
		       MEA_OPT_ATTACHMENTS | MEA_OPT_ACK);			\
	ROW(fixture, overflow, BROADCAST_OVERFLOW, ROOM,			\
	    .options = MEA_OPT_TIMESTAMPS);					\
	ROW(fixture, backpressure, BROADCAST_BACKPRESSURE, ROOM,		\
	    .options = MEA_OPT_TIMESTAMPS);					\
	ROW(fixture, watch, WATCH, 1, .options = MEA_OPT_TIMESTAMPS)

KIND_FIXTURE(stamped, STAMPED_KINDS);

static __u64 real_ns(void)
{
	return clock_ns(CLOCK_REALTIME);
}

static bool oldest_is_from(int fd, __u64 time)
{
	__u64 before = real_ns(), age = stat_of(fd).oldest_age_ns;

	return before <= time + age && time + age <= real_ns();
}

TEST_F(stamped, a_message_has_the_time_of_its_send)
{
	for (int by_ioctl = 0; by_ioctl < 2; by_ioctl++) {
		__u64 before = real_ns(), after, time;

		must(by_ioctl ? SEND(self->tx, 1).ret : put(self->tx, 1));
		after = real_ns();
		time = RECV(self->rx).extra.time_ns;
		ASSERT_LE(before, time);
		ASSERT_GE(after, time);
	}
}

TEST_F(stamped, stat_has_the_age_of_the_oldest)
{
	ASSERT_EQ(0, stat_of(self->tx).oldest_age_ns);
	ASSERT_EQ(0, put_range(self->tx, 0, 1));
	ASSERT_TRUE(oldest_is_from(self->tx, RECV(self->rx, .flags = MEA_RECV_PEEK).extra.time_ns));
}

TEST(a_job_ages_in_flight_and_keeps_its_time_when_it_returns)
{
	struct pair p = CHANNEL(MPMC, 4, .options = MEA_OPT_TIMESTAMPS | MEA_OPT_ACK);
	__u64 first, second;

	ASSERT_EQ(0, put_range(p.tx, 0, 1));
	first = RECV(p.rx).extra.time_ns;
	second = RECV(p.rx).extra.time_ns;
	ASSERT_EQ(1, settle(p.rx, 1, MEA_ACK_RETURN));
	ASSERT_TRUE(oldest_is_from(p.tx, first));
	ASSERT_EQ(1, settle(p.rx, 0, 0));
	ASSERT_TRUE(oldest_is_from(p.tx, second));
	ASSERT_EQ(second, RECV(p.rx).extra.time_ns);
	ASSERT_EQ(1, settle(p.rx, 1, 0));
	ASSERT_EQ(0, stat_of(p.tx).oldest_age_ns);
}

TEST(without_the_option_there_is_no_time_and_no_room_for_one)
{
	struct pair p = CHANNEL(MPMC, 4);

	ASSERT_EQ(0, put(p.tx, 1));
	ASSERT_EQ(0, stat_of(p.tx).oldest_age_ns);
	ASSERT_EQ(0, RECV(p.rx).extra.time_ns);
	ASSERT_EQ(stat_of(p.tx).overhead + 8,
		  stat_of(CHANNEL(MPMC, 4, .options = MEA_OPT_TIMESTAMPS).tx).overhead);
}

TEST_MAIN
