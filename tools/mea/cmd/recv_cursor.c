// SPDX-License-Identifier: MIT
/*
 * The file is replaced by a rename, and each new one is locked before that. It
 * is never synced: no channel outlives the machine's memory either.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>

#include "recv_cursor.h"

#define NEW_SUFFIX	".mea-new"
#define MAX_FILE_SIZE	(64 << 10)

static enum status fail_file(const char *file, const char *action, int err)
{
	return fail("cannot %s the cursor %s: %s; it needs a directory that you can write to, with room",
		    action, file, strerror(-err));
}

static enum status lock(struct cursor *cursor, const char *file)
{
	struct stat opened, named;

	/* The rename would replace a device such as /dev/null. */
	if (!stat(file, &named) && !S_ISREG(named.st_mode))
		return fail("the cursor %s is not a regular file; give --cursor another path", file);
	cursor->lock = open(file, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	if (cursor->lock < 0 || !realpath(file, cursor->file) || fstat(cursor->lock, &opened))
		return fail_file(file, "open", -errno);
	cursor->mode = opened.st_mode & 0777;

	if (flock(cursor->lock, LOCK_EX | LOCK_NB)) {
		if (errno != EWOULDBLOCK)
			return fail_file(file, "lock", -errno);
	} else if (!stat(file, &named) && named.st_ino == opened.st_ino) {
		return STATUS_DONE;
	}
	return fail("another process is using the cursor %s; give each subscriber its own", file);
}

enum status cursor_open(struct cursor *cursor, const char *file)
{
	bool existed = !access(file, F_OK);
	enum status status = lock(cursor, file);
	struct buf text = {}, why = {};
	int err;

	if (status)
		return status;
	err = read_all(cursor->lock, &text, MAX_FILE_SIZE);
	if (err)
		status = fail_file(file, "read", err);
	else if (!bookmark_read(buf_text(&text), text.len, &cursor->mark, &why))
		status = fail("cannot use %s as a cursor: %s; give another path, or delete it to start afresh",
			      file, buf_text(&why));
	else if (existed && !*cursor->mark.path)
		report("the cursor %s is empty, so this starts afresh", file);
	buf_free(&text);
	buf_free(&why);
	return status;
}

enum status cursor_resume(struct cursor *cursor, const struct channel *channel, uint64_t *start)
{
	const struct bookmark *old = &cursor->mark;
	struct bookmark new = {};
	struct stat module;

	/* Ids start again when the module is loaded, which is this file's change time. */
	if (fstat(channel->fd, &module) || !realpath(channel->path, new.path))
		return fail_path(channel->path, -errno);
	snprintf(new.instance, sizeof(new.instance), "%lld.%09ld-%llu",
		 (long long)module.st_ctim.tv_sec, module.st_ctim.tv_nsec,
		 (unsigned long long)channel->stat.id);

	if (!strcmp(old->instance, new.instance)) {
		*start = old->next;
	} else if (!strcmp(old->path, new.path)) {
		report("gap: %s was created anew; whatever the old one had from sequence number %" PRIu64 " on may have been missed, and this starts at 0",
		       channel->path, old->next);
		*start = 0;
	} else if (*old->path) {
		return fail("the cursor %s is for %s, not %s; give each channel its own",
			    cursor->file, old->path, new.path);
	}
	cursor->mark = new;
	return STATUS_DONE;
}

static int replace(struct cursor *cursor, const struct buf *text)
{
	char new[PATH_MAX + sizeof(NEW_SUFFIX)];
	int fd, err;

	/* One may be left from a process that was killed. */
	snprintf(new, sizeof(new), "%s" NEW_SUFFIX, cursor->file);
	unlink(new);
	fd = open(new, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return -errno;
	write_all(fd, text, &err);
	if (!err && (fchmod(fd, cursor->mode) || flock(fd, LOCK_EX | LOCK_NB) ||
		     rename(new, cursor->file)))
		err = -errno;
	if (err) {
		unlink(new);
		close(fd);
		return err;
	}
	close(cursor->lock);
	cursor->lock = fd;
	return 0;
}

enum status cursor_save(struct cursor *cursor, uint64_t next)
{
	struct buf text = {};
	int err;

	if (!*cursor->file)
		return STATUS_DONE;
	cursor->mark.next = next;
	bookmark_write(&cursor->mark, &text);
	err = text.failed ? -ENOMEM : replace(cursor, &text);
	buf_free(&text);
	return err ? fail_file(cursor->file, "save", err) : STATUS_DONE;
}
