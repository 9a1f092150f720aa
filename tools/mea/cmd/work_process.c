// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "work_process.h"

#define DEFAULT_PATH	"/usr/local/bin:/usr/bin:/bin"

struct launch {
	const char *path;
	char **words;
	int input;
	int output;
	bool trial;		/* stop before its first instruction */
};

/* Returns only on failure, or if a trial is not allowed; errno is then 0. */
static void become(const struct launch *launch, pid_t parent)
{
	sigset_t mask;

	/* A job whose worker was killed goes to another, and must not run twice at once. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(1);
	if (launch->trial && ptrace(PTRACE_TRACEME, 0, NULL, NULL)) {
		errno = 0;
		return;
	}
	if ((launch->input >= 0 && dup2(launch->input, STDIN_FILENO) < 0) ||
	    (launch->output >= 0 && dup2(launch->output, STDOUT_FILENO) < 0))
		return;
	/* A traced child would stop for any signal, while its parent waits for the exec. */
	if (launch->trial) {
		sigfillset(&mask);
		sigdelset(&mask, SIGTRAP);
	} else {
		sigemptyset(&mask);
	}
	sigprocmask(SIG_SETMASK, &mask, NULL);
	/* Not execvp(), which hands a file of unknown format to a shell. */
	execv(launch->path, launch->words);
}

static void reap(pid_t pid)
{
	int status;

	kill(pid, SIGKILL);
	while (waitpid(pid, &status, 0) < 0 ? errno == EINTR : WIFSTOPPED(status))
		;
}

/* Returns the pid once exec has succeeded, or -errno. */
static pid_t start(const struct launch *launch)
{
	pid_t pid, parent = getpid();
	int errors[2], err = 0;

	if (pipe2(errors, O_CLOEXEC))
		return -errno;
	pid = fork();
	if (!pid) {
		become(launch, parent);
		err = errno;
		_exit(write(errors[1], &err, sizeof(err)) < 0);
	}
	if (pid < 0)
		err = errno;
	close(errors[1]);
	while (pid > 0 && read(errors[0], &err, sizeof(err)) < 0 && errno == EINTR)
		;
	close(errors[0]);
	if (pid > 0 && err)
		reap(pid);
	return err ? -err : pid;
}

static int program_check(const struct program *program)
{
	struct stat file;

	if (stat(program->path, &file) || access(program->path, X_OK))
		return -errno;
	return S_ISREG(file.st_mode) ? 0 : -EACCES;
}

static int search(struct program *program)
{
	const char *name = program->words[0], *directory = getenv("PATH") ?: DEFAULT_PATH;
	int err = -ENOENT;

	if (strchr(name, '/') || !*name) {
		snprintf(program->path, sizeof(program->path), "%s", name);
		return program_check(program);
	}
	do {
		int len = strcspn(directory, ":");

		snprintf(program->path, sizeof(program->path), "%.*s/%s", len ?: 1,
			 len ? directory : ".", name);
		if (!program_check(program))
			return 0;
		if (!access(program->path, F_OK))
			err = -EACCES;
		directory += len;
	} while (*directory++);
	return err;
}

enum status fail_program(const struct program *program, int err)
{
	const char *remedy = "try again when there is more to spare";

	if (err == -ENOENT && !program_check(program))
		remedy = "its interpreter is missing; check its #! line, also for a CR at the end";
	else if (err == -ENOENT || err == -ENOTDIR)
		remedy = "check its name and PATH";
	else if (err == -EACCES)
		remedy = "it has to be an executable file";
	else if (err == -ENOEXEC)
		remedy = "a script needs a first line such as #!/bin/sh";
	else if (err != -ENOMEM && err != -EAGAIN && err != -EMFILE)
		remedy = "check that it runs by itself";
	return fail("cannot start '%s': %s; %s", program->words[0], strerror(-err), remedy);
}

static bool unchanged(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/*
 * A message cannot be put back once it is taken, or not without counting as a
 * try, and only exec itself knows whether it will work. So it is tried under
 * ptrace, which stops the program before it has done anything.
 */
int program_recheck(struct program *program)
{
	struct launch trial = { program->path, program->words, -1, -1, true };
	struct stat file;
	pid_t pid;

	if (stat(program->path, &file) || access(program->path, X_OK))
		return -errno;
	if (unchanged(&file, &program->tried))
		return 0;
	pid = start(&trial);
	if (pid < 0)
		return pid;
	reap(pid);
	program->tried = file;
	return 0;
}

enum status program_find(struct program *program, char **words, int count)
{
	int err;

	program->words = words;
	program->count = count;
	err = search(program) ?: program_recheck(program);
	return err ? fail_program(program, err) : STATUS_DONE;
}

size_t without_terminator(const char *data, size_t len)
{
	if (len >= 2 && !memcmp(data + len - 2, "\r\n", 2))
		return len - 2;
	return len && (data[len - 1] == '\n' || !data[len - 1]) ? len - 1 : len;
}

/* Unlike a pipe, a file takes any message without waiting for its reader. */
static int file_of(const char *data, size_t len)
{
	int fd = memfd_create("mea-message", MFD_CLOEXEC);
	ssize_t done;

	if (fd < 0)
		return -errno;
	done = pwrite(fd, data, len, 0);
	if (done == (ssize_t)len)
		return fd;
	done = done < 0 ? -errno : -ENOMEM;
	close(fd);
	return done;
}

pid_t program_start(const struct program *program, const char *data, size_t len, int output)
{
	size_t text_len = without_terminator(data, len);
	char **words = calloc(program->count + 1, sizeof(*words));
	struct launch launch = { program->path, words, file_of(data, len), output, false };
	char *text = strndup(data, text_len);
	pid_t pid = words && text ? MIN(launch.input, 0) : -ENOMEM;

	for (int i = 0; !pid && i < program->count; i++) {
		words[i] = i && !strcmp(program->words[i], "{}") ? text : program->words[i];
		if (words[i] == text && strlen(text) != text_len)
			pid = -E2BIG;
	}
	pid = pid ?: start(&launch);
	if (launch.input >= 0)
		close(launch.input);
	free(words);
	free(text);
	return pid;
}
