#include "images/guest/command/command.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/pidfd.h"
#include "common/text/escape.h"
#include "images/guest/clone/git.h"
#include "images/guest/clone/gitdir.h"
#include "images/guest/command/image_env.h"
#include "images/guest/command/late_output.h"
#include "images/guest/command/login.h"
#include "images/guest/command/project_env.h"
#include "images/guest/command/terminal_leader.h"
#include "images/guest/command/workdir.h"
#include "images/guest/layout.h"
#include "images/guest/network/network.h"

#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127

#define FALLBACK_TERM "xterm-256color"

/* Four times the default, for fewer switches between processes. */
#define PIPE_BYTES (256 << 10)

/* The command's ends of its standard streams. */
struct child_ends {
	int fd[3];
};

static void child_ends_close(struct child_ends *ends)
{
	for (size_t i = 0; i < ARRAY_LEN(ends->fd); i++)
		close_fd(&ends->fd[i]);
}

static int open_pipes(struct command *command, struct child_ends *child, struct err *err)
{
	for (size_t i = 0; i < ARRAY_LEN(child->fd); i++) {
		bool it_writes = i != STDIN_FILENO;
		int ends[2];

		if (pipe2(ends, O_CLOEXEC) < 0)
			return err_sys(err, "cannot create a pipe");
		child->fd[i] = ends[it_writes];
		command->streams[i] = ends[!it_writes];
		if (fd_set_nonblocking(command->streams[i]) < 0)
			return err_sys(err, "cannot set up a pipe");
		fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
	}
	return 0;
}

static int copy_fd(int fd, int *copy)
{
	*copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return *copy;
}

static int open_terminal(struct command *command, struct child_ends *child, struct err *err)
{
	const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
	int master = posix_openpt(flags | O_NONBLOCK);
	struct termios modes;

	command->streams[STDIN_FILENO] = master;
	if (master < 0 || unlockpt(master) < 0 ||
	    copy_fd(master, &command->streams[STDOUT_FILENO]) < 0)
		return err_sys(err, "cannot create a terminal");
	command->terminal = ioctl(master, TIOCGPTPEER, flags);
	if (command->terminal < 0 || tcgetattr(command->terminal, &modes) < 0)
		return err_sys(err, "cannot open a terminal");
	modes.c_iflag |= IUTF8;
	tcsetattr(command->terminal, TCSANOW, &modes);
	for (size_t i = 0; i < ARRAY_LEN(child->fd); i++)
		if (copy_fd(command->terminal, &child->fd[i]) < 0)
			return err_sys(err, "cannot open a terminal");
	return 0;
}

static int prepare_child(void *context, struct err *err)
{
	const struct user *user = context;

	/* Opening /dev/stdout checks the permissions of the pipe or terminal behind it. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fchown(fd, user->uid, (gid_t)-1) < 0)
			return err_sys(err, "cannot hand the standard streams to %s", user->name);
	login_record(user);
	if (!isatty(STDIN_FILENO))
		return user_enter_session(context, err);
	return terminal_leader_fork(err) < 0 ? -1 : user_become(user, err);
}

static bool has_terminfo(const struct user *user, const char *term)
{
	AUTO_FREE char *own = xasprintf("%s/.terminfo", user->home);
	const char *const *dir = ARGV(own, "/etc/terminfo", "/lib/terminfo", "/usr/lib/terminfo",
				      "/usr/share/terminfo");

	for (; *term && *dir; dir++) {
		AUTO_FREE char *entry = xasprintf("%s/%c/%s", *dir, *term, term);

		if (file_exists(entry))
			return true;
	}
	return false;
}

/* With a TERM that they cannot look up, full-screen programs refuse to start. */
static void ensure_known_term(const struct user *user, struct strv *env)
{
	const char *term = "";

	for (size_t i = 0; i < env->len; i++)
		term = str_after(env->items[i], "TERM=") ?: term;
	if (!has_terminfo(user, term))
		strv_push(env, "TERM=" FALLBACK_TERM);
}

static pid_t launch(const struct msg *request, const struct user *user, const char *repo,
		    const struct child_ends *child, struct err *err)
{
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO(strv_free) struct strv env = { 0 };
	AUTO_FREE char *dir = workdir_choose(request, user, repo, child->fd[STDERR_FILENO]);
	struct spawn spawn = {
		.clear_env = true,
		.dir = dir,
		.fds = { child->fd[0], child->fd[1], child->fd[2] },
		.fd_count = ARRAY_LEN(child->fd),
		.outlives_us = true,
		.prepare = prepare_child,
		.context = (void *)user,
	};

	msg_get_list(request, "arg", &argv);
	if (argv.len == 0)
		strv_extend(&argv, ARGV(user->shell, "-l"));
	login_environment(user, "/etc", &env);
	image_env_load(IMAGE_ENV_DIR, &env);
	login_add_own_programs(user, &env);
	project_env_load(PROJECT_ENV_PATH, &env);
	network_environment(NETWORK_DIR, &env);
	if (gitdir_is_partial(repo))
		strv_push(&env, GIT_NO_LAZY_FETCH);
	msg_get_list(request, "env", &env);
	if (msg_get(request, "rows"))
		ensure_known_term(user, &env);
	spawn.argv = strv_array(&argv);
	spawn.env = strv_array(&env);
	return spawn_start(&spawn, err);
}

static void fail_as_a_shell_would(struct command *command, int errors, const struct err *cause)
{
	AUTO_FREE char *reason = escape_dup(cause->text, ESCAPE_LINE);

	dprintf(errors, "vmrun: %s\n", reason);
	command->status = cause->code == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

int command_start(struct command *command, const struct msg *request, const struct user *user,
		  const char *repo, struct err *err)
{
	AUTO(child_ends_close) struct child_ends child = { { -1, -1, -1 } };
	bool wants_terminal = msg_get(request, "rows");
	struct err cause;

	if ((wants_terminal ? open_terminal : open_pipes)(command, &child, err) < 0)
		return -1;
	command_resize(command, request);
	command->pid = launch(request, user, repo, &child, &cause);
	if (command->pid < 0) {
		fail_as_a_shell_would(command, child.fd[STDERR_FILENO], &cause);
		return 0;
	}
	command->pidfd = pidfd_of(command->pid);
	return command->pidfd < 0 ? err_sys(err, "cannot watch the command") : 0;
}

void command_reap(struct command *command)
{
	struct err ignored;

	command->status = spawn_wait(command->pid, &ignored);
	command->pid = -1;
	close_fd(&command->pidfd);
}

void command_signal(const struct command *command, int sig)
{
	pid_t foreground = command->terminal >= 0 ? tcgetpgrp(command->streams[STDOUT_FILENO]) : 0;

	if (command->pid > 0)
		killpg(foreground > 0 ? foreground : command->pid, sig);
}

void command_resize(const struct command *command, const struct msg *size)
{
	const struct winsize window = {
		.ws_row = MIN(msg_get_u64(size, "rows", 0), USHRT_MAX),
		.ws_col = MIN(msg_get_u64(size, "cols", 0), USHRT_MAX),
	};

	if (command->terminal >= 0)
		ioctl(command->streams[STDOUT_FILENO], TIOCSWINSZ, &window);
}

void command_add_rows(const struct command *command, int rows)
{
	int master = command->streams[STDOUT_FILENO];
	struct winsize window;

	if (command->terminal < 0 || ioctl(master, TIOCGWINSZ, &window) < 0)
		return;
	window.ws_row += rows;
	ioctl(master, TIOCSWINSZ, &window);
}

void command_close(struct command *command)
{
	bool piped = command->terminal < 0;
	bool running = command->pid > 0;

	if (running && piped) {
		killpg(command->pid, SIGHUP);
		killpg(command->pid, SIGCONT);
	}
	command->pid = -1;
	close_fd(&command->pidfd);
	close_fd(&command->terminal);
	/* On a terminal, the hang-up is the closing of our end. */
	if (!running || piped)
		late_output_discard(command->streams[STDOUT_FILENO],
				    command->streams[STDERR_FILENO]);
	for (size_t i = 0; i < ARRAY_LEN(command->streams); i++)
		close_fd(&command->streams[i]);
}
