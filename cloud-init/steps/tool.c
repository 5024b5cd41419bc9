#include "cloud-init/steps/tool.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/text/units.h"

#define READ_CHUNK 65536

/* After a failure: how long to wait for late output, or for a killed program to exit. */
#define LINGER_MS 1000

/* Standard output and error, as one stream. */
struct output {
	int pipe; /* closed once nothing can write to it */
	int log;  /* or -1 */
	struct buf tail;
	bool cut; /* there was more before the tail */
};

static void output_close(struct output *output)
{
	close_fd(&output->pipe);
	close_fd(&output->log);
	buf_free(&output->tail);
}

/* Returns the end to write to. */
static int output_open(struct output *output, const struct target *target, struct err *err)
{
	AUTO_FREE char *log = target_path(target, TOOL_LOG_PATH);
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return err_sys(err, "cannot create a pipe");
	output->pipe = ends[0];
	output->log = open(log, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0640);
	return ends[1];
}

static void output_read(struct output *output, size_t len)
{
	struct buf *tail = &output->tail;
	ssize_t n = fd_read_some(output->pipe, tail, len);
	struct stat st;

	if (n <= 0) {
		close_fd(&output->pipe);
		return;
	}
	if (output->log >= 0 && (fstat(output->log, &st) < 0 || st.st_size + n > TOOL_LOG_MAX ||
				 fd_write_all(output->log, tail->data + tail->len - n, n) < 0))
		close_fd(&output->log);
	if (tail->len > TOOL_TAIL_BYTES) {
		buf_consume(tail, tail->len - TOOL_TAIL_BYTES);
		output->cut = true;
	}
}

/* Takes what has been written so far, and then whatever comes before the deadline. */
static void output_drain(struct output *output, int64_t deadline)
{
	int waiting = 0;

	if (output->pipe >= 0 && ioctl(output->pipe, FIONREAD, &waiting) == 0 && waiting > 0)
		output_read(output, waiting);
	while (output->pipe >= 0 && clock_wait_fd(output->pipe, POLLIN, deadline) == 0) {
		output_read(output, READ_CHUNK);
		if (clock_left_ms(deadline) == 0)
			break;
	}
}

/* Leaves a process to read the pipe, or a daemon that inherited it would die of SIGPIPE. */
static void output_leave_reader(struct output *output, const struct target *target)
{
	struct err ignored;

	if (output->pipe < 0 || fork() != 0)
		return;
	/* The guest ends other sessions with SIGTERM, then SIGKILL. Outlive the daemon. */
	signal(SIGHUP, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	setsid();
	target->prepare_child(&ignored);
	output->pipe = dup2(output->pipe, STDIN_FILENO);
	output->log = dup2(output->log, STDOUT_FILENO);
	close_range(STDERR_FILENO, ~0U, 0);
	output_drain(output, clock_deadline(NO_TIMEOUT));
	_exit(0);
}

static void quote_tail(struct output *output, struct err *err)
{
	struct buf *tail = &output->tail;
	size_t start;
	int lines = 0;

	buf_chomp(tail);
	for (start = tail->len; start > 0; start--) {
		char *byte = &tail->data[start - 1];

		if (*byte == '\n' && ++lines == TOOL_TAIL_LINES)
			break;
		/* The host escapes the rest, but a NUL would end the message. */
		if (*byte == '\0')
			*byte = '?';
	}
	if (tail->len > 0)
		err_add_line(err, "%s\n%s",
			     output->cut || start > 0 ? "Its output ended with:" : "It printed:",
			     tail->data + start);
}

static int open_input(const char *text, struct err *err)
{
	AUTO_FD int fd = memfd_create("input", MFD_CLOEXEC);

	if (fd < 0 || fd_write_all(fd, text, strlen(text)) < 0 || lseek(fd, 0, SEEK_SET) < 0)
		return err_sys(err, "cannot store a program's input");
	return take_fd(&fd);
}

static int enter_session(void *context, struct err *err)
{
	const struct target *target = context;

	return setsid() < 0 ? err_sys(err, "cannot start a session") : target->prepare_child(err);
}

static pid_t start(const struct target *target, const struct tool *tool, struct output *output,
		   struct err *err)
{
	AUTO(strv_free) struct strv env = { 0 };
	AUTO_FD int out = output_open(output, target, err);
	AUTO_FD int in = SPAWN_NULL;

	if (out < 0 || (tool->input && (in = open_input(tool->input, err)) < 0))
		return -1;
	target->list_variables(target, &env);
	if (tool->variable)
		strv_push(&env, tool->variable);
	return spawn_start(&(struct spawn){ .argv = tool->argv,
					    .env = strv_array(&env),
					    .clear_env = true,
					    .dir = "/",
					    .fds = { in, out, out },
					    .fd_count = 3,
					    .prepare = enter_session,
					    .context = (void *)target },
			   err);
}

/* Reads the program's output until it ends. Returns above 0 then, 0 at the deadline, or -1. */
static int read_until_exit(pid_t pid, struct output *output, int64_t deadline)
{
	int event;

	while ((event = spawn_poll(pid, output->pipe, deadline)) == SPAWN_READABLE)
		output_read(output, READ_CHUNK);
	return event;
}

static int wait_for_tool(const struct target *target, const char *name, pid_t pid,
			 struct output *output, struct err *err)
{
	int ended = read_until_exit(pid, output, target->deadline);
	int status;

	if (ended < 0)
		return err_sys(err, "cannot watch %s", name);
	if (!ended) {
		killpg(pid, SIGKILL);
		if (read_until_exit(pid, output, clock_deadline(LINGER_MS)) > 0)
			spawn_wait(pid, err);
		return err_set(err, "%s was stopped, since user-data may take only %s", name,
			       units_duration(target->timeout_ms).text);
	}
	status = spawn_wait(pid, err);
	return status > 0 ? err_set(err, "%s exited with status %d", name, status) : status;
}

int tool_run(const struct target *target, const struct tool *tool, struct err *err)
{
	AUTO(output_close) struct output output = { .pipe = -1, .log = -1 };
	pid_t pid = start(target, tool, &output, err);
	int result;

	if (pid < 0)
		return -1;
	result = wait_for_tool(target, tool->name ?: tool->argv[0], pid, &output, err);
	output_drain(&output, clock_deadline(result < 0 ? LINGER_MS : 0));
	output_leave_reader(&output, target);
	if (result < 0)
		quote_tail(&output, err);
	return result;
}

int tool_call(const struct target *target, const char *const *argv, struct err *err)
{
	return tool_run(target, &(struct tool){ .argv = argv }, err);
}
