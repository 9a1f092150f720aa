/* SPDX-License-Identifier: MIT */
/*
 * /var/lib/mea, where names are kept while no module has them.
 *
 * A file is called mea!NAME@TAG.SUFFIX. Its tag is an instance, which no two
 * channels or objects share, or for STATE_MARK a boot.
 */
#ifndef MEA_KEEP_STATE_H
#define MEA_KEEP_STATE_H

#include <limits.h>

#include "cli.h"

#define STATE_DIR	"/var/lib/mea"
#define MODULE_NAME	"mea_channel"
#define MODULE_DIR	"/sys/module/" MODULE_NAME

#define STATE_DUMP	".dump"		/* whole; obsolete while its instance has the name */
#define STATE_EARLY	".early"	/* the same, but more may have been sent since */
#define STATE_NEW	".new"		/* being written, and worthless until it is renamed */
#define STATE_TAKEN	".taken"	/* has messages that their channel no longer has */
#define STATE_MARK	".persist"	/* empty: the name was to outlast that boot */

struct tag {
	char text[96];
};

struct file_name {
	char text[sizeof(STATE_DIR) + NAME_MAX + 1];
};

/* A file that stands for a name, with '!' for each '/' as in sysfs */
struct entry {
	const char *file;
	char path[MEA_PATH_SIZE];
	struct tag tag;		/* empty if it has none */
};

/* Visits each match of @pattern in order, even after a failure. */
enum status each_entry(const char *pattern, enum status (*visit)(const struct entry *entry));
/* @prefix, and then the name @path with '!' for '/' */
struct file_name flat_name(const char *prefix, const char *path);
struct file_name state_file(const char *path, const struct tag *tag, const char *suffix);

/* Creates the directory, and has it to this process until that ends. */
enum status state_lock(void);
/* These return once the change is on disk. */
enum status state_rename(const char *from, const char *to);
enum status state_remove(const char *file);
/* Syncs @file, which is open as @fd, and its entry in the directory. */
enum status state_sync(int fd, const char *file);

/* Both are for after state_lock(). */
struct tag this_boot(void);
struct tag instance_of(uint64_t id);
/* Whether the module has the name @path, node or not. If so, @instance is filled in. */
bool find_instance(const char *path, struct tag *instance);
/* Whether the instance that @entry is tagged with has the name */
bool entry_is_live(const struct entry *entry);

#endif
