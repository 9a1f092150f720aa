// SPDX-License-Identifier: MIT
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "stop.h"
#include "top.h"

#define ENTER_SCREEN	"\033[?1049h\033[?25l"
#define LEAVE_SCREEN	"\033[?25h\033[?1049l"
#define HOME		"\033[H"
#define CLEAR_LINE	"\033[K"
#define CLEAR_BELOW	"\033[J"
#define REVERSE		"\033[7m"
#define NORMAL		"\033[m"

enum { INTERVAL, COUNT };

static const struct flag flags[] = {
	[INTERVAL] = { "--interval", "the time between two views (1s)", FLAG_TIME, "T" },
	[COUNT] = { "--count", "end after N views (without a terminal: 1)", FLAG_COUNT, "N",
		    .alias = "-n" },
	{}
};

struct top {
	struct scan now, before;
	uint64_t interval;
	uint64_t views;		/* still to come */
	bool live;		/* it has the whole screen */
	bool keys;		/* it has the keyboard too */
};

static struct winsize screen_size(void)
{
	struct winsize size = {};

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	size.ws_col = size.ws_col ?: 80;
	size.ws_row = size.ws_row ?: 24;
	return size;
}

static enum status show(const struct top *top)
{
	struct winsize size = screen_size();
	struct buf text = {}, out = {};

	if (!top->live) {
		top_draw(&top->now, &top->before, isatty(STDOUT_FILENO) ? size.ws_col : INT_MAX,
			 INT_MAX, &text);
		return print_buf(&text);
	}

	top_draw(&top->now, &top->before, size.ws_col, size.ws_row, &text);
	out.failed = text.failed;
	/* Clearing after a line that fills the width would erase its last character. */
	buf_puts(&out, HOME CLEAR_LINE REVERSE);
	for (const char *end, *line = buf_text(&text); (end = strchr(line, '\n')); line = end + 1) {
		buf_add(&out, line, end - line);
		if (end[1])
			buf_puts(&out, NORMAL "\r\n" CLEAR_LINE);
		else
			buf_puts(&out, end - line < size.ws_col ? NORMAL CLEAR_BELOW : NORMAL);
	}
	buf_free(&text);
	return print_buf(&out);
}

/* Returns false if it is time to end. */
static bool pause_until(struct top *top, uint64_t deadline)
{
	struct pollfd keyboard = { top->keys ? STDIN_FILENO : -1, POLLIN };
	sigset_t mask;

	sigprocmask(SIG_BLOCK, NULL, &mask);
	sigdelset(&mask, SIGWINCH);
	while (!stop_signal()) {
		struct timespec left = time_until(deadline);
		int ready = ppoll(&keyboard, 1, &left, &mask);
		char key;

		if (!ready)
			return true;
		if (ready > 0 && (read(STDIN_FILENO, &key, 1) != 1 || key == 'q'))
			break;
		if (ready < 0 && top->live && show(top))
			break;
	}
	return false;
}

static enum status watch(struct top *top)
{
	enum status status = top->live ? show(top) : STATUS_DONE;

	for (; !status && top->views; top->views--) {
		struct scan spare = top->before;

		if (!pause_until(top, top->now.time + top->interval))
			break;
		top->before = top->now;
		top->now = spare;
		status = scan_all(&top->now) ?: show(top);
	}
	return status;
}

/* Only so that a change of size interrupts the pause */
static void resized(int number)
{
	(void)number;
}

static enum status watch_live(struct top *top)
{
	struct termios saved, raw;
	enum status status;
	sigset_t resize;

	stop_catch();
	stop_on(SIGQUIT);
	/* One that comes while it draws has to wait for the pause. */
	sigemptyset(&resize);
	sigaddset(&resize, SIGWINCH);
	sigprocmask(SIG_BLOCK, &resize, NULL);
	signal(SIGWINCH, resized);
	/* Suspended, it would leave the shell on our screen. */
	signal(SIGTSTP, SIG_IGN);
	top->keys = !tcgetattr(STDIN_FILENO, &saved);
	if (top->keys) {
		raw = saved;
		raw.c_lflag &= ~(ICANON | ECHO);
		raw.c_cc[VMIN] = 1;
		tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	}
	fputs(ENTER_SCREEN, stdout);
	fflush(stdout);
	status = watch(top);
	fputs(LEAVE_SCREEN, stdout);
	fflush(stdout);
	if (top->keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &saved);
	return stop_finish(status);
}

static enum status run(const struct args *args)
{
	const char *terminal = getenv("TERM");
	struct top top = {
		.interval = number_or(args, INTERVAL, NS_PER_SECOND),
		.live = isatty(STDOUT_FILENO) && terminal && strcmp(terminal, "dumb") &&
			!given(args, COUNT),
	};
	enum status status;

	if (!top.interval)
		return misuse("--interval needs a time above 0, such as 500ms");
	top.views = number_or(args, COUNT, top.live ? UINT64_MAX : 1);
	status = scan_all(&top.now) ?: (top.live ? watch_live : watch)(&top);
	buf_free(&top.now.memory);
	buf_free(&top.before.memory);
	return status;
}

static const struct syntax syntax = {
	.flags = flags,
	.notes = "Press q to quit. Root also sees other users' processes.\n",
};

const struct command top_command = {
	"top", "Watch every channel and object, its rates and its processes", &syntax, run
};
