/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every helper builds on. A helper whose failure a test may expect returns
 * -errno. Any other ends the test itself, with a message.
 */
#ifndef SUPPORT_BASE_H
#define SUPPORT_BASE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define KIB	1024
#define MIB	(1024 * 1024)
#define MSEC	1000000ULL

#define ptr(p)	((__u64)(uintptr_t)(p))

void die(const char *format, ...)
	__attribute__((noreturn, format(printf, 1, 2)));

/* Turns the -1 and errno of a system call into -errno. */
long sys(long ret);

/* Passes on a result that is not negative. */
#define must(call)	must_at(call, #call, __FILE__, __LINE__)
long must_at(long ret, const char *call, const char *file, int line);

/* Waits until a condition holds. */
#define await(condition) do {						\
	__u64 since_ = now_ns();					\
									\
	while (!(condition))						\
		nap(since_, #condition, __FILE__, __LINE__);		\
} while (0)
void nap(__u64 since, const char *condition, const char *file, int line);

__u64 clock_ns(clockid_t clock);
__u64 now_ns(void);

/* The text stays valid until the next call. */
const char *read_text(const char *format, ...)
	__attribute__((format(printf, 1, 2)));
int write_text(const char *path, const char *text);

/* It is many times slower, and keeps records of its own about each allocation. */
bool on_debug_kernel(void);

int count_entries(const char *directory);
int count_fds(void);

/* Zeroed memory that later children share. */
void *shared_memory(size_t size);

#endif
