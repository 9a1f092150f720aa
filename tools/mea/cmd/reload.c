// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "channel.h"
#include "keep/hide.h"
#include "keep/keep.h"
#include "scan.h"

#define NAMES	MEA_SYSFS_DIR "/mea!*"

/* Runs one of kmod's programs on the module. It explains its own failure. */
static bool run_on_module(const char *program)
{
	char module[] = MODULE_NAME, *words[] = { (char *)program, module, NULL };
	posix_spawn_file_actions_t quiet;
	int err, status;
	pid_t pid;

	signal(SIGCHLD, SIG_DFL);
	posix_spawn_file_actions_init(&quiet);
	err = posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) ?:
	      posix_spawnp(&pid, program, &quiet, NULL, words, environ);
	posix_spawn_file_actions_destroy(&quiet);
	if (err)
		report("cannot run %s: %s; install kmod, and have /usr/sbin in PATH", program,
		       strerror(err));
	return !err && waitpid(pid, &status, 0) == pid && !status;
}

static long module_references(void)
{
	struct buf text = {};
	long count;

	read_file(MODULE_DIR "/refcnt", &text, sizeof(struct word));
	count = strtol(buf_text(&text), NULL, 10);
	buf_free(&text);
	return count;
}

static size_t report_users(const struct scan *scan)
{
	const struct sighting *last = NULL;
	size_t count = 0;

	for (const struct sighting *it = scan->sightings; it < scan->sightings + scan->count; it++) {
		if (!it->pid || (last && last->pid == it->pid && last->id == it->id))
			continue;
		report("process %d (%s) has %s open", it->pid, it->process,
		       *it->path ? it->path : it->is_object ? "an anonymous object" :
							      "an anonymous channel");
		last = it;
		count++;
	}
	return count;
}

static long nr_names;

static enum status count_name(const struct entry *name)
{
	(void)name;
	nr_names++;
	return STATUS_DONE;
}

/* Each name holds one reference on the module, and each open file another. */
static enum status check_unused(void)
{
	struct scan scan = { .skip_parties = true, .with_device = true };

	nr_names = 0;
	if (each_entry(NAMES, count_name))
		return STATUS_ERROR;
	if (module_references() <= nr_names)
		return STATUS_DONE;
	if (!scan_all(&scan) && !report_users(&scan))
		report("no process has a descriptor just now; one may be attached to a queued message, on its way through a socket, or kept by a mapped ring or io_uring");
	buf_free(&scan.memory);
	return fail("the module is in use, so it stays; end its users, and run `mea reload` again");
}

static enum status hide_name(const struct entry *name)
{
	return hide_node(name->path, HIDDEN);
}

static enum status put_name_away(const struct entry *name)
{
	static enum status status;

	/* After one failure the module has to stay, and the other names can too. */
	status = status ?: put_away(name->path);
	return status;
}

static enum status unload(void)
{
	/* Nothing new can open a hidden node, so the second look is the one that lasts. */
	if (check_unused() || each_entry(NAMES, hide_name) || check_unused() ||
	    each_entry(NAMES, put_name_away))
		return STATUS_ERROR;
	if (!run_on_module("rmmod"))
		return fail("the module could not be unloaded, so it gets its names back");
	return STATUS_DONE;
}

/* Makes @text a newline, and then a line NAME=VALUE for each of the module's parameters. */
static void list_parameters(struct buf *text)
{
	glob_t found;

	buf_printf(text, "\n");
	if (glob(MODULE_DIR "/parameters/*", 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct buf value = {};

		if (!read_file(found.gl_pathv[i], &value, sizeof(struct word)))
			buf_printf(text, "%s=%s", basename(found.gl_pathv[i]), buf_text(&value));
		buf_free(&value);
	}
	globfree(&found);
}

/* One that was set in sysfs goes with the module, and names may need it. */
static void report_changes(struct buf *before)
{
	struct buf now = {};
	const char *line, *end;

	list_parameters(&now);
	for (line = buf_text(before); (end = strchr(line + 1, '\n')); line = end)
		if (!memmem(now.data, now.len, line, end + 1 - line))
			report("the old module had %.*s, and this one does not; to keep that, put it into /etc/modprobe.d",
			       (int)(end - line - 1), line + 1);
	buf_free(&now);
}

static enum status replace_module(struct buf *parameters)
{
	if (keep_begin("reload"))
		return STATUS_ERROR;
	if (!run_on_module("modinfo"))
		return fail("no module is installed for this kernel, so nothing was changed; see `mea doctor`");
	if (!access(MODULE_DIR, F_OK) && unload()) {
		bring_back();
		return STATUS_ERROR;
	}
	if (!run_on_module("modprobe"))
		return fail("the installed module did not load; the names wait in %s, so see `mea doctor` and run `mea reload` again",
			    STATE_DIR);
	report_changes(parameters);
	return bring_back();
}

static enum status reload_names(const struct args *args)
{
	struct buf parameters = {};
	enum status status;

	(void)args;
	list_parameters(&parameters);
	status = parameters.failed ? fail_memory() : replace_module(&parameters);
	buf_free(&parameters);
	return status;
}

static const struct syntax syntax = {
	.notes = "Stop the programs that use it first. If this is killed, run it again.\n",
};

const struct command reload_command = {
	"reload", "Move every name onto the installed module", &syntax, reload_names
};
