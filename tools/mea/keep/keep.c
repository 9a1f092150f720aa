// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <signal.h>

#include "abi1.h"
#include "channel.h"
#include "draft.h"
#include "hide.h"
#include "keep.h"
#include "source.h"

static bool module_is_old(void)
{
	struct mea_info info;

	return !module_info(&info) && info.abi_version < 2;
}

static enum status remove_file(const struct entry *entry)
{
	return state_remove(entry->file);
}

/* Its dump is still there. */
static enum status remove_unfilled(const struct entry *entry)
{
	return unlink_hidden(entry->path, HIDDEN_UNFILLED);
}

enum status keep_begin(const char *command)
{
	if (geteuid())
		return fail("only root can use %s; run `sudo mea %s`", STATE_DIR, command);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return state_lock() ?: each_entry(STATE_DIR "/mea!*" STATE_NEW, remove_file) ?:
	       each_entry(HIDDEN_UNFILLED "mea!*", remove_unfilled);
}

static enum status write_dump(const struct source *source, const struct tag *instance)
{
	struct file_name new = state_file(source->header.path, instance, STATE_NEW);
	struct dump_out out = { open(new.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), new.text };
	enum status status;

	if (out.fd < 0)
		return fail("cannot write %s: %m; make room there", new.text);
	status = source_dump(source, &out) ?: state_sync(out.fd, new.text) ?:
		 state_rename(new.text, state_file(source->header.path, instance, STATE_EARLY).text);
	close(out.fd);
	if (status)
		unlink(new.text);
	return status;
}

/* A sender that is still there must get an error, and not have its messages dropped. */
static enum status catch_up(struct source *source, const struct tag *instance)
{
	struct mea_stat stat;

	if (source->header.object.kind || mea_get_stat(source->fd, &stat))
		return STATUS_DONE;
	if (stat.receivers && stat.depth + stat.in_flight)
		report("%s still has a receiver; what that takes from now on will be delivered again",
		       source->header.path);
	if (!stat.senders && stat.sent == source->header.next_seq)
		return STATUS_DONE;
	mea_handle_shutdown((struct mea_handle){ source->fd });
	if (!mea_get_stat(source->fd, &stat) && stat.sent == source->header.next_seq)
		return STATUS_DONE;
	return source_refresh(source) ?: write_dump(source, instance);
}

static enum status accept_dump(const char *path, const struct tag *instance)
{
	return state_rename(state_file(path, instance, STATE_EARLY).text,
			    state_file(path, instance, STATE_DUMP).text);
}

enum status put_away(const char *path)
{
	struct source source;
	struct tag instance;
	struct mea_stat stat;
	enum status status;

	if (!find_instance(path, &instance))
		return STATUS_DONE;
	if (module_is_old())
		return abi1_take(path, &instance);

	if (hide_node(path, HIDDEN) || source_open(&source, path, flat_name(HIDDEN, path).text, true))
		return STATUS_ERROR;
	status = write_dump(&source, &instance) ?: catch_up(&source, &instance) ?:
		 accept_dump(path, &instance) ?: unlink_hidden(path, HIDDEN);
	/* A container has its own copy of the node. */
	if (!status && !mea_get_stat(source.fd, &stat) && stat.sent > source.header.next_seq)
		status = fail("%s lost %s, sent through a copy of its node just as it was removed", path,
			      format_count(stat.sent - source.header.next_seq, "message").text);
	close(source.fd);
	return status;
}

static enum status finish_taking(const struct entry *entry)
{
	if (!abi1_take(entry->path, &entry->tag))
		return STATUS_DONE;
	return fail("the messages of %s are safe, but it stays away until `mea reload` has succeeded",
		    entry->path);
}

static enum status show_if_whole(const struct entry *entry)
{
	struct tag instance;

	if (find_instance(entry->path, &instance) &&
	    !access(state_file(entry->path, &instance, STATE_TAKEN).text, F_OK))
		return STATUS_DONE;
	return show_node(entry->path, HIDDEN);
}

enum status show_nodes(void)
{
	return each_entry(HIDDEN "mea!*", show_if_whole);
}

/* A channel that was created meanwhile gives way, unless it has been used. */
static bool free_name(const char *path)
{
	struct tag instance;
	struct mea_stat stat;

	if (!find_instance(path, &instance))
		return true;
	return !mea_stat_name(path, &stat) && !stat.sent && !stat.senders && !stat.receivers &&
	       !mea_unlink(path, MEA_UNLINK_IF_EMPTY);
}

static uint64_t id_of(int fd)
{
	struct mea_object_stat object = {};
	struct mea_stat stat;

	if (!mea_get_stat(fd, &stat))
		return stat.id;
	mea_object_get_stat((struct mea_any_object){ fd }, &object);
	return object.id;
}

/* The file takes the new instance's tag first, and so is obsolete the moment that is seen. */
static enum status restore_once(struct dump_in *in, struct file_name *file)
{
	const char *path = in->reader.header.path;
	bool old = module_is_old();
	struct file_name tagged;
	struct tag instance;
	enum status status;
	int fd = -1;

	if (old ? abi1_fill(in) || !find_instance(path, &instance) : draft_fill(in, &fd))
		return STATUS_ERROR;
	if (!old)
		instance = instance_of(id_of(fd));
	tagged = state_file(path, &instance, STATE_DUMP);
	status = state_rename(file->text, tagged.text);
	if (!status) {
		*file = tagged;
		status = old ? show_node(path, HIDDEN_UNFILLED) : draft_publish(in, fd);
	}
	close(fd);
	return status;
}

static enum status restore_saved(const struct entry *entry)
{
	struct file_name file = state_file(entry->path, &entry->tag, STATE_DUMP);
	struct dump_in in = { .file = file.text };
	enum status status;

	if (entry_is_live(entry))
		return state_remove(file.text);
	if (!free_name(entry->path))
		return fail("%s has been created anew, so the old one stays in %s; use `mea restore --name` on that file, and delete it",
			    entry->path, file.text);
	in.fd = open(file.text, O_RDONLY | O_CLOEXEC);
	if (in.fd < 0)
		return fail("cannot read %s: %m", file.text);
	status = dump_next(&in) ?: restore_once(&in, &file);
	close(in.fd);
	dump_in_free(&in);
	if (status)
		return fail("%s was not restored, and stays in %s", entry->path, file.text);
	return state_remove(file.text);
}

static enum status settle_early(const struct entry *entry)
{
	if (entry_is_live(entry))
		return state_remove(entry->file);
	report("%s may have lost its newest messages: saving it was cut short, as by a full disk",
	       entry->path);
	return accept_dump(entry->path, &entry->tag);
}

enum status bring_back(void)
{
	enum status early = each_entry(STATE_DIR "/mea!*" STATE_EARLY, settle_early);
	enum status taken = each_entry(STATE_DIR "/mea!*" STATE_TAKEN, finish_taking);
	enum status restored = each_entry(STATE_DIR "/mea!*" STATE_DUMP, restore_saved);

	/* Last: a dump of a name that others could use again would be a stale one. */
	return show_nodes() ?: early ?: taken ?: restored;
}
