// SPDX-License-Identifier: GPL-2.0
/* spin_ns: polling for a while before sleeping. */
#include <sys/param.h>
#include <time.h>

#include "support/test.h"

#define WAITS	20

TEST(spin_ns_is_capped)
{
	struct pair p = CHANNEL(MPMC, 4);

	ASSERT_EQ(info().max_spin_ns, set_spin(p.rx, ~0U));
	ASSERT_EQ(0, set_spin(p.rx, 0));
}

static __u64 cpu_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static __u64 cost_of_waiting(int rx, __u32 spin_ns)
{
	struct got got;
	__u64 start;

	set_spin(rx, spin_ns);
	start = cpu_ns();
	got = RECV(rx, .deadline_ns = SOON);
	if (got.n != -ETIMEDOUT)
		die("the wait did not time out");
	return cpu_ns() - start;
}

/* Noise only adds to the cheapest sleep, and another task cuts only some spins short. */
TEST(a_call_spends_spin_ns_on_its_cpu_before_it_sleeps)
{
	const __u32 spin_ns = info().max_spin_ns;
	int rx = CHANNEL(MPMC, 1).rx, spun = 0;
	__u64 cheapest = ~0ULL;

	for (int i = 0; i < WAITS; i++) {
		__u64 cost = cost_of_waiting(rx, 0);

		cheapest = MIN(cheapest, cost);
	}
	for (int i = 0; i < WAITS; i++)
		spun += cost_of_waiting(rx, spin_ns) > cheapest + spin_ns * 3 / 4;
	ASSERT_GT(spun, WAITS / 2);
}

TEST(a_spinning_call_still_sleeps_times_out_and_takes_signals)
{
	struct pair p = CHANNEL(MPMC, 1);
	pid_t pid;

	set_spin(p.tx, ~0U);
	set_spin(p.rx, ~0U);
	catch_signal(0);
	ASSERT_EQ(-EAGAIN, try_get(p.rx));
	ASSERT_EQ(-ETIMEDOUT, RECV(p.rx, .deadline_ns = SOON).n);
	pid = await_sleep(BLOCK(p.rx, get(p.rx)));
	interrupt(pid);
	ASSERT_EQ(-EINTR, join(pid));
	pid = await_sleep(BLOCK(p.tx, put_range(p.tx, 1, 200)));
	ASSERT_EQ(0, get_range(p.rx, 1, 200));
	ASSERT_EQ(0, join(pid));
}

TEST_MAIN
