// SPDX-License-Identifier: GPL-2.0
/* What STAT, fdinfo and sysfs say of an object, its holders and its waiters. */
#include <mea_sync.h>
#include <sched.h>
#include <sys/sysmacros.h>

#include "support/object_test.h"

#define OVERFLOW_UID	65534
/* Ages are exact to a tick of the kernel. */
#define TICK		(10 * MSEC)

TEST(stat_lists_who_holds_and_who_waits_since_when)
{
	int fd = OBJECT(SEMAPHORE, .count = 3);
	struct agent *alice = agent_on(fd), *bob = agent_on(fd), *last;
	__u64 start = now_ns(), taken;
	const struct parties *all;

	RUN_BY(alice, become_alice);
	RUN_BY(bob, become_bob);
	ASSERT_EQ(0, BY(alice, ACQUIRE, .n = 2));
	BLOCK_IN(bob, ACQUIRE, .n = 3);
	taken = now_ns();
	last = ENQUEUED(fd, ACQUIRE);
	/* Like the ages, this clock stands still while a busy host holds back the ticks. */
	await(clock_ns(CLOCK_MONOTONIC_COARSE) > taken + 10 * TICK);

	all = parties_of(member_with(fd, 0));
	ASSERT_EQ(1, all->stat.nr_holders);
	ASSERT_EQ(alice->pid, all->holders[0].pid);
	ASSERT_EQ(ALICE, all->holders[0].uid);
	ASSERT_EQ(2, all->holders[0].count);
	ASSERT_EQ(0, all->holders[0].flags);
	ASSERT_GE(all->holders[0].age_ns, 5 * TICK);
	ASSERT_LE(all->holders[0].age_ns, now_ns() - start + 1000 * MSEC);

	ASSERT_EQ(2, all->stat.nr_waiters);
	ASSERT_EQ(bob->pid, all->waiters[0].pid);
	ASSERT_EQ(BOB, all->waiters[0].uid);
	ASSERT_EQ(3, all->waiters[0].count);
	ASSERT_EQ(0, all->waiters[0].flags);
	ASSERT_GE(all->waiters[0].age_ns, 5 * TICK);
	ASSERT_EQ(last->pid, all->waiters[1].pid);
	ASSERT_EQ(MEA_PARTY_QUEUED, all->waiters[1].flags);
}

TEST(the_lists_are_bounded_and_the_totals_are_not)
{
	static struct mea_party list[2 * MEA_MAX_LISTED];
	struct mea_object_stat stat = { .waiter_list = ptr(list), .nr_waiters = 2 };
	int fd = OBJECT(SEMAPHORE);

	for (int n = 1; n <= 100; n++)
		ASSERT_EQ(-EINPROGRESS, DO(member_with(fd, ~0U), ACQUIRE, .n = n, .flags = QUEUED));
	ASSERT_EQ(0, call(fd, MEA_IOC_OBJECT_STAT, &stat));
	ASSERT_EQ(2, stat.nr_waiters);
	ASSERT_EQ(0, list[2].pid);

	stat.nr_waiters = ARRAY_SIZE(list);
	ASSERT_EQ(0, call(fd, MEA_IOC_OBJECT_STAT, &stat));
	ASSERT_EQ(100, stat.waiters);
	ASSERT_EQ(MEA_MAX_LISTED, stat.nr_waiters);
	for (int i = 0; i < ARRAY_SIZE(list); i++)
		ASSERT_EQ(i < MEA_MAX_LISTED ? i + 1 : 0, list[i].count);
}

TEST(readers_and_waiters_for_a_condition_are_marked)
{
	int rwlock = OBJECT(RWLOCK), mutex = OBJECT(MUTEX);

	ASSERT_EQ(0, DO(rwlock, ACQUIRE, .flags = SHARED));
	ASSERT_EQ(MEA_PARTY_SHARED, parties_of(rwlock)->holders[0].flags);
	BLOCK_IN(HOLDER(mutex, ACQUIRE), COND_WAIT);
	ASSERT_EQ(MEA_PARTY_CONDITION, parties_of(mutex)->waiters[0].flags);
}

TEST(only_an_observer_is_told_the_keys)
{
	static const char nothing[MEA_KEY_MAX + 1];
	int fd = OBJECT(ONCE);
	const struct parties *all;

	ASSERT_GT(DO(fd, BEGIN, .key = "secret"), 0);
	BLOCKED(fd, BEGIN, .key = "secret");
	all = parties_of(member_with(fd, OBSERVE));
	ASSERT_EQ(MEA_PARTY_KEY, all->holders[0].flags);
	ASSERT_EQ(6, all->holders[0].key_size);
	ASSERT_STREQ("secret", (char *)all->holders[0].key);
	ASSERT_STREQ("secret", (char *)all->waiters[0].key);

	all = parties_of(member_with(fd, ~OBSERVE));
	ASSERT_EQ(0, all->holders[0].flags | all->holders[0].key_size);
	ASSERT_EQ(0, all->waiters[0].flags | all->waiters[0].key_size);
	ASSERT_EQ(0, memcmp(nothing, all->holders[0].key, sizeof(nothing)));
	ASSERT_EQ(0, memcmp(nothing, all->waiters[0].key, sizeof(nothing)));
}

TEST(pids_are_those_of_the_readers_namespace)
{
	int fd = OBJECT(MUTEX);
	struct agent *inside;

	ASSERT_EQ(0, DO(fd, ACQUIRE));
	must(unshare(CLONE_NEWPID));
	inside = agent_on(fd);
	ASSERT_EQ(-EINPROGRESS, BY(inside, ACQUIRE, .flags = QUEUED));
	ASSERT_EQ(inside->pid, parties_of(fd)->waiters[0].pid);
	ASSERT_EQ(1, join(SPAWN(fd, parties_of(fd)->waiters[0].pid)));
	ASSERT_EQ(0, join(SPAWN(fd, parties_of(fd)->holders[0].pid)));
}

TEST(uids_are_real_and_those_of_the_readers_namespace)
{
	int fd = OBJECT(MUTEX);

	must(setresuid(ALICE, BOB, ROOT));
	ASSERT_EQ(0, DO(fd, ACQUIRE));
	ASSERT_EQ(ALICE, parties_of(fd)->holders[0].uid);
	become(ROOT);
	BLOCKED(fd, ACQUIRE);
	become(ALICE);
	enter_user_namespace(7, 7);
	ASSERT_EQ(7, parties_of(fd)->holders[0].uid);
	ASSERT_EQ(OVERFLOW_UID, parties_of(fd)->waiters[0].uid);
}

static const char *sysfs_folder(void)
{
	static char path[64];
	struct stat node;

	must(stat(NODE, &node));
	sprintf(path, "/sys/dev/char/%u:%u/object", major(node.st_rdev), minor(node.st_rdev));
	return path;
}

static bool fdinfo_has(int fd, const char *field, const char *value)
{
	char line[128];

	snprintf(line, sizeof(line), "\nobject-%s:\t%s\n", field, value);
	return strstr(read_text("/proc/self/fdinfo/%d", fd), line);
}

static bool sysfs_has(const char *field, const char *value)
{
	char line[64];

	snprintf(line, sizeof(line), "%s\n", value);
	return !strcmp(line, read_text("%s/%s", sysfs_folder(), field));
}

struct field {
	const char *name;
	unsigned long long value;
};

#define FIELD(from, name)	{ #name, (from).name }

/* Compares both with STAT. */
static void check_fields(int fd)
{
	struct mea_object_stat s = look(fd);
	const struct field fields[] = {
		FIELD(s, rights), FIELD(s, member),
		FIELD(s, id), FIELD(s.config, count), FIELD(s.config, max_size),
		FIELD(s.config, max_bytes), FIELD(s, state), FIELD(s, overhead), FIELD(s, bytes),
		FIELD(s, members), FIELD(s, participants), FIELD(s, holders), FIELD(s, waiters),
		FIELD(s, permits), FIELD(s, available), FIELD(s, held), FIELD(s, keys),
		FIELD(s, shortfall), FIELD(s, version), FIELD(s, acquired), FIELD(s, waited),
		FIELD(s, abandoned),
	};
	const int only_fdinfo = 2, kind = 1;
	char value[24];

	for (int i = 0; i < ARRAY_SIZE(fields); i++) {
		sprintf(value, "%llu", fields[i].value);
		if (!fdinfo_has(fd, fields[i].name, value))
			die("%s is not %s in fdinfo", fields[i].name, value);
		if (i >= only_fdinfo && !sysfs_has(fields[i].name, value))
			die("%s is not %s in sysfs", fields[i].name, value);
	}
	if (count_entries(sysfs_folder()) != ARRAY_SIZE(fields) - only_fdinfo + kind)
		die("sysfs has more than the counts");
}

OBJECT_FIXTURE(any, OBJECT_KINDS);

TEST_F(any, is_shown_in_fdinfo_and_sysfs)
{
	int fd = must(named_object(variant->config));
	const char *word = mea_object_kind_name(variant->config.kind);

	ASSERT_TRUE(sysfs_has("kind", word));
	ASSERT_TRUE(fdinfo_has(fd, "kind", word));
	ASSERT_TRUE(fdinfo_has(fd, "path", NODE));
	/* A released libmea would take it for a channel. */
	ASSERT_EQ(NULL, strstr(read_text("/proc/self/fdinfo/%d", self->fd), "\nmea-"));
	check_fields(fd);
}

TEST(fdinfo_and_sysfs_follow_stat)
{
	int fd = NAMED_OBJECT(SEMAPHORE, .count = 9);

	slay(HOLDER(fd, ACQUIRE)->pid);
	HOLDER(fd, ACQUIRE, .n = 4);
	ASSERT_EQ(0, DO(fd, ACQUIRE, .n = 3));
	check_fields(fd);
	ASSERT_EQ(0, DO(fd, REMOVE, .n = 8));
	ASSERT_EQ(-EINPROGRESS, DO(fd, ACQUIRE, .flags = QUEUED));
	check_fields(fd);
}

TEST_MAIN
