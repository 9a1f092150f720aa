// SPDX-License-Identifier: GPL-2.0
/* Unloading the module, which each case loads again before it ends. */
#include <sys/syscall.h>

#include "support/test.h"

static int unload(void)
{
	return sys(syscall(SYS_delete_module, "mea_channel", O_NONBLOCK));
}

static void load(void)
{
	int image = must(sys(open(getenv("MEA_MODULE") ?: "", O_RDONLY)));

	must(sys(syscall(SYS_finit_module, image, "", 0)));
	close(image);
}

/* An anonymous queue, made without keeping the control device open */
static int try_channel(struct pair *p)
{
	struct mea_create_args args = { .config = CFG(MPMC, 1) };
	int device = sys(open(MEA_CONTROL_PATH, O_RDWR));

	if (device < 0)
		return device;
	must(call(device, MEA_IOC_CREATE, &args));
	close(device);
	*p = (struct pair){ args.sender_fd, args.receiver_fd };
	return 0;
}

TEST(an_endpoint_keeps_it_loaded_and_a_path_to_one_outlives_it)
{
	struct stat status;
	struct pair p;
	char link[32];
	int path;

	ASSERT_EQ(0, try_channel(&p));
	snprintf(link, sizeof(link), "/proc/self/fd/%d", p.rx);
	path = must(sys(open(link, O_PATH)));
	close(p.rx);
	ASSERT_EQ(-EWOULDBLOCK, unload());
	close(p.tx);

	ASSERT_EQ(0, unload());
	EXPECT_EQ(0, fstat(path, &status));
	EXPECT_EQ(0, close(path));
	load();
}

TEST_HARNESS_MAIN
