#include "common/os/spawn.h"

#include <assert.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/pidfd.h"

#define PIPE_CHUNK 65536

static int place_descriptors(const struct spawn *spawn, struct err *err)
{
	int moved[SPAWN_FDS_MAX];

	/*
	 * Copy them to high numbers first: a descriptor's new number may be another's old number.
	 */
	for (size_t i = 0; i < spawn->fd_count; i++) {
		int fd = spawn->fds[i];

		if (fd == SPAWN_NULL)
			fd = open("/dev/null", O_RDWR | O_CLOEXEC);
		moved[i] = fcntl(fd, F_DUPFD_CLOEXEC, SPAWN_FDS_MAX);
		if (moved[i] < 0)
			return err_sys(err, "cannot pass descriptor %zu", i);
	}
	for (size_t i = 0; i < spawn->fd_count; i++)
		if (dup2(moved[i], (int)i) < 0)
			return err_sys(err, "cannot pass descriptor %zu", i);
	if (close_range(MAX(spawn->fd_count, 3), ~0U, CLOSE_RANGE_CLOEXEC) < 0)
		return err_sys(err, "cannot close descriptors (Linux 5.12 or later is needed)");
	return 0;
}

static void reset_signals(void)
{
	sigset_t none;

	for (int sig = 1; sig < NSIG; sig++)
		signal(sig, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static void change_environment(const struct spawn *spawn)
{
	if (spawn->clear_env)
		clearenv();
	for (const char *const *change = spawn->env; change && *change; change++) {
		if (strchr(*change, '='))
			putenv((char *)*change);
		else
			unsetenv(*change);
	}
}

/* Runs in the child, and returns only on failure. */
static int exec_child(const struct spawn *spawn, pid_t parent, struct err *err)
{
	reset_signals();
	change_environment(spawn);
	if (place_descriptors(spawn, err) < 0)
		return -1;
	if (spawn->prepare && spawn->prepare(spawn->context, err) < 0)
		return -1;
	if (spawn->dir && chdir(spawn->dir) < 0)
		return err_sys(err, "cannot enter %s", spawn->dir);
	/* After prepare(), since a change of user clears the parent-death signal. */
	if (!spawn->outlives_us && (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent))
		return err_set(err, "the parent of %s is gone", spawn->argv[0]);
	if (spawn->run) {
		close_range(MAX(spawn->fd_count, 3), ~0U, 0);
		_exit(spawn->run(spawn->context));
	}
	execvp(spawn->argv[0], (char *const *)spawn->argv);
	return err_sys(err, "cannot run %s", spawn->argv[0]);
}

static int make_pipe(int *read_end, int *write_end, struct err *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return err_sys(err, "cannot create a pipe");
	*read_end = ends[0];
	*write_end = ends[1];
	return 0;
}

pid_t spawn_start(const struct spawn *spawn, struct err *err)
{
	/* Closed by a successful exec; otherwise it carries the child's error. */
	AUTO_FD int report_in = -1;
	AUTO_FD int report_out = -1;
	pid_t parent = getpid();
	struct err failure;
	pid_t pid;

	assert(spawn->fd_count <= SPAWN_FDS_MAX);
	if (make_pipe(&report_in, &report_out, err) < 0)
		return -1;
	pid = fork();
	if (pid < 0)
		return err_sys(err, "cannot start %s", spawn->argv[0]);
	if (pid == 0) {
		int report = fcntl(report_out, F_DUPFD_CLOEXEC, SPAWN_FDS_MAX);

		exec_child(spawn, parent, &failure);
		fd_write_all(report, &failure, sizeof(failure));
		_exit(127);
	}
	close_fd(&report_out);
	if (TEMP_FAILURE_RETRY(read(report_in, &failure, sizeof(failure))) != sizeof(failure))
		return pid;
	spawn_wait(pid, err);
	*err = failure;
	return -1;
}

int spawn_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int spawn_wait(pid_t pid, struct err *err)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return err_sys(err, "cannot wait for process %d", pid);
	return spawn_status(status);
}

int spawn_poll(pid_t pid, int fd, int64_t deadline)
{
	AUTO_FD int process = pidfd_of(pid);
	/* poll() looks in this order, so it cannot see the end and miss the last output. */
	struct pollfd watch[] = { { process, POLLIN, 0 }, { fd, POLLIN, 0 } };

	if (process < 0 ||
	    TEMP_FAILURE_RETRY(poll(watch, ARRAY_LEN(watch), clock_left_ms(deadline))) < 0)
		return -1;
	if (watch[0].revents)
		return SPAWN_ENDED | (watch[1].revents ? SPAWN_READABLE : 0);
	return watch[1].revents && clock_left_ms(deadline) != 0 ? SPAWN_READABLE : 0;
}

/* One end of each of a child's three pipes. */
struct pipes {
	int fd[3];
};

static void pipes_close(struct pipes *pipes)
{
	for (size_t i = 0; i < ARRAY_LEN(pipes->fd); i++)
		close_fd(&pipes->fd[i]);
}

static void write_input(int *fd, const struct capture *capture, size_t *fed)
{
	ssize_t n = write(*fd, (const char *)capture->input + *fed, capture->input_len - *fed);

	if (n > 0)
		*fed += n;
	if (*fed == capture->input_len || (n < 0 && errno != EAGAIN && errno != EINTR))
		close_fd(fd);
}

static int pump_streams(struct pipes *ours, struct capture *capture, struct err *err)
{
	int timeout_ms = capture->timeout_ms ? capture->timeout_ms : CAPTURE_TIMEOUT_MS;
	size_t out_max = capture->out_max ? capture->out_max : CAPTURE_OUT_MAX;
	int64_t deadline = clock_deadline(timeout_ms);
	size_t fed = 0;

	if (capture->input_len == 0 || fd_set_nonblocking(ours->fd[0]) < 0)
		close_fd(&ours->fd[0]);
	while (ours->fd[0] >= 0 || ours->fd[1] >= 0 || ours->fd[2] >= 0) {
		struct pollfd watch[] = {
			{ .fd = ours->fd[0], .events = POLLOUT },
			{ .fd = ours->fd[1], .events = POLLIN },
			{ .fd = ours->fd[2], .events = POLLIN },
		};

		if (clock_left_ms(deadline) == 0)
			return err_set(err, "it took more than %d s", timeout_ms / 1000);
		if (poll(watch, ARRAY_LEN(watch), clock_left_ms(deadline)) < 0 && errno != EINTR)
			return err_sys(err, "cannot wait for it");
		if (watch[0].revents)
			write_input(&ours->fd[0], capture, &fed);
		if (watch[1].revents && fd_read_some(ours->fd[1], &capture->out, PIPE_CHUNK) <= 0)
			close_fd(&ours->fd[1]);
		if (watch[2].revents &&
		    fd_read_some(ours->fd[2], &capture->errors, PIPE_CHUNK) <= 0)
			close_fd(&ours->fd[2]);
		if (capture->errors.len > CAPTURE_ERRORS_MAX)
			buf_consume(&capture->errors, capture->errors.len - CAPTURE_ERRORS_MAX);
		if (capture->out.len > out_max)
			return err_set(err, "it printed more than %zu bytes", out_max);
	}
	return 0;
}

int spawn_capture(const struct spawn *spawn, struct capture *capture, struct err *err)
{
	AUTO(pipes_close) struct pipes ours = { { -1, -1, -1 } };
	AUTO(pipes_close) struct pipes theirs = { { -1, -1, -1 } };
	struct spawn piped = *spawn;
	struct err ignored;
	pid_t pid;

	if (make_pipe(&theirs.fd[0], &ours.fd[0], err) < 0 ||
	    make_pipe(&ours.fd[1], &theirs.fd[1], err) < 0 ||
	    make_pipe(&ours.fd[2], &theirs.fd[2], err) < 0)
		return -1;
	memcpy(piped.fds, theirs.fd, sizeof(theirs.fd));
	if (capture->streams)
		memcpy(piped.fds, capture->streams, 2 * sizeof(int));
	piped.fd_count = MAX(spawn->fd_count, ARRAY_LEN(theirs.fd));
	pid = spawn_start(&piped, err);
	if (pid < 0)
		return -1;
	pipes_close(&theirs);
	if (pump_streams(&ours, capture, err) < 0) {
		kill(pid, SIGKILL);
		spawn_wait(pid, &ignored);
		return err_wrap(err, "stopped %s", spawn->argv[0]);
	}
	return spawn_wait(pid, err);
}

int spawn_check(const struct spawn *spawn, struct capture *capture, struct err *err)
{
	AUTO(capture_free) struct capture unused = { 0 };
	struct capture *io = capture ? capture : &unused;
	int status = spawn_capture(spawn, io, err);

	if (status <= 0)
		return status;
	buf_chomp(&io->errors);
	if (io->errors.len > 0)
		return err_set(err, "%s", io->errors.data);
	return err_set(err, "%s exited with status %d", spawn->argv[0], status);
}

void capture_free(struct capture *capture)
{
	buf_free(&capture->out);
	buf_free(&capture->errors);
}
