// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base.h"

/* Below the harness's timeout, whose message would not name the condition */
#define PATIENCE_NS	(20000 * MSEC)

/* One write: a fragment could land in front of the harness's "ok" and hide it. */
void die(const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fprintf(stderr, "# %s\n", text);
	abort();
}

long sys(long ret)
{
	return ret == -1 ? -errno : ret;
}

long must_at(long ret, const char *call, const char *file, int line)
{
	if (ret < 0)
		die("%s:%d: %s gave %ld, errno %d", file, line, call, ret, errno);
	return ret;
}

__u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	must(clock_gettime(clock, &now));
	return now.tv_sec * 1000ULL * MSEC + now.tv_nsec;
}

__u64 now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

void nap(__u64 since, const char *condition, const char *file, int line)
{
	if (now_ns() - since > PATIENCE_NS)
		die("%s:%d: never true: %s", file, line, condition);
	usleep(1000);
}

const char *read_text(const char *format, ...)
{
	static char text[8192];
	char path[PATH_MAX];
	va_list args;
	int fd;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);

	fd = open(path, O_RDONLY);
	if (fd < 0)
		die("%s: %m", path);
	text[must(read(fd, text, sizeof(text) - 1))] = '\0';
	close(fd);
	return text;
}

int write_text(const char *path, const char *text)
{
	int fd = sys(open(path, O_WRONLY));
	long ret;

	if (fd < 0)
		return fd;
	ret = sys(write(fd, text, strlen(text)));
	close(fd);
	return ret < 0 ? ret : 0;
}

bool on_debug_kernel(void)
{
	return !strcmp(getenv("MEA_GUEST") ?: "", "debug");
}

int count_entries(const char *directory)
{
	DIR *dir = opendir(directory);
	struct dirent *entry;
	int count = 0;

	if (!dir)
		die("%s: %m", directory);
	while ((entry = readdir(dir)))
		count += entry->d_name[0] != '.';
	closedir(dir);
	return count;
}

int count_fds(void)
{
	return count_entries("/proc/self/fd");
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		die("mmap: %m");
	return memory;
}
