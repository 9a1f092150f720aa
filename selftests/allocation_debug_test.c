// SPDX-License-Identifier: GPL-2.0
/*
 * Fails each allocation and user copy of a call in turn, with the fault
 * injection that only the debug kernel has.
 */
#include "support/kinds.h"

/* It needs new memory, but under a page: above that kvmalloc() has two tries. */
#define LARGE	3000

static int fail_nth;

static void allow_faults(void)
{
	static const char * const settings[][2] = {
		{ "failslab/ignore-gfp-wait", "N" },
		{ "failslab/verbose", "0" },
		{ "fail_page_alloc/ignore-gfp-wait", "N" },
		{ "fail_page_alloc/ignore-gfp-highmem", "N" },
		{ "fail_page_alloc/min-order", "0" },
		{ "fail_page_alloc/verbose", "0" },
		{ "fail_usercopy/verbose", "0" },
	};
	char path[96];

	for (int i = 0; i < ARRAY_SIZE(settings); i++) {
		snprintf(path, sizeof(path), "/sys/kernel/debug/%s", settings[i][0]);
		override(path, settings[i][1]);
	}
	fail_nth = must(open("/proc/thread-self/fail-nth", O_RDWR));
	/* A page fault of the test's own must not be the one that fails. */
	must(mlockall(MCL_CURRENT | MCL_FUTURE));
}

static void arm(int nth)
{
	char text[16];

	must(write(fail_nth, text, sprintf(text, "%d", nth)));
}

/* Says whether the fault has struck. If not, it may strike these calls. */
static bool disarm(void)
{
	char left[16];
	bool struck = pread(fail_nth, left, sizeof(left), 0) > 0 && left[0] == '0';

	while (write(fail_nth, "0", 1) < 0)
		;
	return struck;
}

static bool struck;

/* The result of @call with its @nth chance to fail taken; it sets struck. */
#define FAILING(nth, call) ({		\
	long result_;			\
					\
	arm(nth);			\
	result_ = (call);		\
	struck = disarm();		\
	result_;			\
})

#define for_each_fault(nth)	for (int nth = (struck = true); struck; nth++)

#define ASSERT_INJECTED(ret)	ASSERT_TRUE(struck && (ret == -ENOMEM || ret == -EFAULT))

KIND_FIXTURE(any, ALL_KINDS);
KIND_FIXTURE(lossy, LOSSY_KINDS);

static struct pair roomy(struct mea_config config)
{
	config.max_size = LARGE;
	return channel(config);
}

TEST_F(any, a_send_that_fails_to_allocate_leaves_no_hole)
{
	bool meet = variant->capacity == RENDEZVOUS;
	bool preallocated = variant->kind == MEA_KIND_DISRUPTOR_SINGLE ||
			    variant->kind == MEA_KIND_DISRUPTOR_MULTI;
	struct mea_msg msg = { .data = ptr(shared_memory(LARGE)), .size = LARGE };
	int refusals = 0;

	allow_faults();
	become(ALICE);
	for_each_fault(nth) {
		struct pair p = roomy(ROW_CONFIG);
		int ret = FAILING(nth, send_batch(p.tx, &msg, 1, meet ? MEA_SEND_OFFER : 0));

		if (ret == (meet ? -EINPROGRESS : 1)) {
			ASSERT_EQ(LARGE, get_bytes(p.rx));
		} else {
			ASSERT_INJECTED(ret);
			ASSERT_EQ(0, ready(p.rx));
			ASSERT_EQ(0, relay(p.tx, p.rx, 1, 1));
		}
		refusals += ret == -ENOMEM;
		ASSERT_TOTALS(p.tx, 1, 1, 0);
		close_pair(p);
		ASSERT_EQ(0, info().used_bytes);
	}
	ASSERT_EQ(!preallocated, refusals > 0);
}

TEST_F(lossy, a_send_that_fails_to_allocate_evicts_nothing)
{
	int refusals = 0;

	allow_faults();
	for_each_fault(nth) {
		struct pair p = roomy(ROW_CONFIG);
		long ret;

		ASSERT_EQ(0, put_range(p.tx, 1, variant->capacity));
		ret = FAILING(nth, put_bytes(p.tx, LARGE));
		if (ret != LARGE) {
			ASSERT_INJECTED(ret);
			ASSERT_EQ(0, get_range(p.rx, 1, variant->capacity));
			ASSERT_TOTALS(p.tx, variant->capacity, variant->capacity, 0);
		}
		refusals += ret == -ENOMEM;
		close_pair(p);
	}
	ASSERT_GT(refusals, 0);
}

TEST_F(any, a_receive_that_fails_to_allocate_consumes_nothing)
{
	allow_faults();
	for_each_fault(nth) {
		struct pair p = channel(ROW_CONFIG);
		struct number number;
		long ret;

		set(p.rx, MEA_SET_STREAM, true);
		ASSERT_EQ(0, supply(p.tx, 1));
		ret = FAILING(nth, sys(read(p.rx, &number, 4)));
		if (ret != 4) {
			ASSERT_INJECTED(ret);
			ASSERT_EQ(0, stat_of(p.rx).received);
			ASSERT_EQ(4, read(p.rx, &number, 4));
		}
		ASSERT_EQ(4, read(p.rx, &number.complement, 4));
		ASSERT_EQ(1, decode(&number, NUMBER_SIZE));
		close_pair(p);
	}
}

TEST_F(any, a_create_that_fails_to_allocate_leaves_nothing)
{
	int fds;

	allow_faults();
	become(ALICE);
	fds = count_fds();
	for_each_fault(nth) {
		struct mea_create_args args = { .config = ROW_CONFIG };
		int ret = FAILING(nth, call(control, MEA_IOC_CREATE, &args));

		if (ret)
			ASSERT_INJECTED(ret);
		if (!ret)
			close_pair((struct pair){ args.sender_fd, args.receiver_fd });
		ASSERT_EQ(fds, count_fds());
		ASSERT_EQ(0, info().used_bytes);
	}
}

TEST(an_endpoint_that_fails_to_allocate_has_not_joined)
{
	int handle = NAMED(BROADCAST_BACKPRESSURE, 1), tx = sender_of(handle);

	allow_faults();
	for_each_fault(nth) {
		int rx = FAILING(nth, subscribe(tx));

		if (rx < 0)
			ASSERT_INJECTED(rx);
		ASSERT_EQ(rx >= 0, stat_of(handle).receivers);
		close(rx);
	}
	for_each_fault(nth) {
		int rx = FAILING(nth, open_node(O_RDONLY));

		ASSERT_EQ(rx >= 0, stat_of(handle).receivers);
		close(rx);
	}
	ASSERT_EQ(-ENOTCONN, put(tx, 1));
}

TEST(a_send_with_fds_that_fails_to_allocate_keeps_none)
{
	allow_faults();
	become(ALICE);
	for_each_fault(nth) {
		struct pair p = CHANNEL(MPMC, 4, .options = MEA_OPT_ATTACHMENTS |
							    MEA_OPT_CREDENTIALS);
		struct pair reply = CHANNEL(ONESHOT, 1);
		int ret = FAILING(nth, send_fds(p.tx, 1, &reply.tx, 1));

		if (ret != 1)
			ASSERT_INJECTED(ret);
		close(reply.tx);
		ASSERT_EQ(ret == 1, info().used_fds);
		ASSERT_EQ(ret == 1 ? -EAGAIN : END, try_get(reply.rx));
		close_pair(p);
	}
}

TEST(a_line_that_fails_to_allocate_can_be_written_again)
{
	static const char text[] = "e\ntwo\nthr";

	allow_faults();
	for_each_fault(nth) {
		struct pair p = CHANNEL(MPMC, 4, .options = MEA_OPT_LINES);
		long done;

		set(p.tx, MEA_SET_STREAM, true);
		say(p.tx, "on");
		done = FAILING(nth, say(p.tx, text));
		if (done < 0)
			ASSERT_INJECTED(done);
		must(say(p.tx, text + (done < 0 ? 0 : done)));
		close(p.tx);
		ASSERT_STREQ("one\n", hear(p.rx, 100));
		ASSERT_STREQ("two\n", hear(p.rx, 100));
		ASSERT_STREQ("thr", hear(p.rx, 100));
	}
}

TEST_MAIN
