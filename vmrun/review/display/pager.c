#include "vmrun/review/display/pager.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "vmrun/state/checkout/git.h"

#define SHELL_CANNOT_RUN 126
#define SHELL_NOT_FOUND 127

static bool is_any(const char *value, const char *const *words)
{
	for (; *words; words++)
		if (strcasecmp(value, *words) == 0)
			return true;
	return false;
}

/* The last value of key among entries of "KEY\nVALUE". A key alone means true. */
static const char *setting(const struct strv *entries, const char *key)
{
	for (size_t i = entries->len; i > 0; i--) {
		const char *rest = str_after(entries->items[i - 1], key);

		if (rest)
			return *rest ? rest + 1 : "true";
	}
	return NULL;
}

int pager_choose(const struct checkout *checkout, char **command, struct err *err)
{
	const char *const *query =
		ARGV("config", "-z", "--get-regexp", "^(core\\.pager|pager\\.diff)$");
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(strv_free) struct strv entries = { 0 };
	AUTO(git_free) struct git git = { 0 };
	const char *own, *chosen;

	*command = NULL;
	if (checkout)
		git_for_checkout(checkout, &git);
	else
		git_around("/", &git);
	if (git_try(&git, query, &io, err) < 0)
		return -1;
	strv_split(&entries, buf_str(&io.out), io.out.len, '\0');
	own = setting(&entries, "pager.diff");
	if (own && is_any(own, ARGV("false", "no", "off", "0", "")))
		return 0;
	if (own && is_any(own, ARGV("true", "yes", "on", "1")))
		own = NULL;
	chosen = getenv("GIT_PAGER") ?: own ?: setting(&entries, "core.pager") ?: getenv("PAGER") ?: "less";
	if (*chosen && !str_eq(chosen, "cat"))
		*command = xstrdup(chosen);
	return 0;
}

/* Returns 1, 0 if the reader has gone, or -1. */
static int write_text(int fd, struct cursor text, struct err *err)
{
	if (fd_write_all(fd, text.at, text.left) < 0)
		return errno == EPIPE ? 0 : err_sys(err, "cannot write the review");
	return 1;
}

/* A pipe never counts as read: it takes a whole diff, however little head or grep passes on. */
static int write_out(struct cursor text, struct err *err)
{
	struct stat st;
	bool keeps_all =
		isatty(STDOUT_FILENO) || (fstat(STDOUT_FILENO, &st) == 0 && S_ISREG(st.st_mode));
	int result = write_text(STDOUT_FILENO, text, err);

	return result > 0 ? keeps_all : result;
}

/* The pipe holds one page, so it becomes writable only once the pager has emptied it. */
static int write_until_read(int pipe, struct cursor text, struct err *err)
{
	int result = write_text(pipe, text, err);
	int unread = 0;

	if (result <= 0)
		return result;
	if (clock_wait_fd(pipe, POLLOUT, clock_deadline(NO_TIMEOUT)) < 0 ||
	    ioctl(pipe, FIONREAD, &unread) < 0)
		return err_sys(err, "cannot wait for the pager");
	return unread == 0;
}

/*
 * A pager reads more only when it runs out of lines to show. So the last line is sent separately:
 * if the pager takes it, the user got to the end.
 */
static int feed_pager(int pipe, struct cursor text, struct err *err)
{
	const char *last_break = text.left > 1 ? memrchr(text.at, '\n', text.left - 1) : NULL;
	struct cursor most = { 0 };
	int result;

	cursor_bytes(&text, last_break ? last_break + 1 - text.at : 0, &most);
	result = write_until_read(pipe, most, err);
	return result > 0 ? write_until_read(pipe, text, err) : result;
}

/* Sets *input to the pipe that the pager reads. */
static pid_t start_pager(const char *command, int *input, struct err *err)
{
	AUTO(strv_free) struct strv env = { 0 };
	struct spawn spawn = { .argv = ARGV("/bin/sh", "-c", command), .fd_count = 1 };
	int ends[2];
	pid_t pid;

	if (!getenv("LESS"))
		strv_push(&env, "LESS=FRX");
	if (!getenv("LV"))
		strv_push(&env, "LV=-c");
	if (pipe2(ends, O_CLOEXEC) < 0)
		return err_sys(err, "cannot make a pipe for the pager");
	*input = ends[1];
	fcntl(*input, F_SETPIPE_SZ, getpagesize());
	spawn.env = strv_array(&env);
	spawn.fds[0] = ends[0];
	pid = spawn_start(&spawn, err);
	close(ends[0]);
	return pid;
}

int pager_show(const char *command, struct cursor text, struct err *err)
{
	AUTO_FD int input = -1;
	sighandler_t on_interrupt;
	int result, status;
	pid_t pid;

	if (!command)
		return write_out(text, err);
	pid = start_pager(command, &input, err);
	if (pid < 0)
		return -1;
	/*
	 * In less, Ctrl-C only ends a search. If it ended vmrun, the shell would take the terminal
	 * back from less.
	 */
	on_interrupt = signal(SIGINT, SIG_IGN);
	result = feed_pager(input, text, err);
	close_fd(&input);
	status = spawn_wait(pid, err);
	signal(SIGINT, on_interrupt);
	if (status == SHELL_CANNOT_RUN || status == SHELL_NOT_FOUND)
		return write_out(text, err);
	return status < 0 ? -1 : MIN(result, status == 0);
}
