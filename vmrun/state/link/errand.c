#include "vmrun/state/link/errand.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/text/say.h"
#include "common/wire/channel.h"
#include "vmrun/state/link/task_link.h"
#include "vmrun/state/link/watch.h"

/* The reporter's descriptors. */
enum {
	SAID_FD = 3,
	WORKER_FD,
	LINK_FD,
};

/* Each line names the machine, so that none can pass for a message of this vmrun's. */
static void show(const char *machine, const struct msg *said)
{
	const char *line = msg_get(said, "line");

	if (line)
		say("%s: %s", machine, str_after(line, "vmrun: ") ?: line);
}

int errand_await(int fd, const char *machine, struct msg *out, struct err *err)
{
	while (link_receive(fd, machine, out, ERRAND_SILENCE_MS, err) == 0) {
		if (out->type != LINK_SAID)
			return 0;
		show(machine, out);
	}
	return -1;
}

int errand_call(const struct places *places, struct task *task, struct msg *request,
		const struct msg *sequel, struct msg *answer, struct err *err)
{
	AUTO(msg_free) struct msg unused = { 0 };
	AUTO_FD int fd = -1;

	answer = answer ?: &unused;
	msg_add(request, "task", task->name);
	watch_request(request, WATCH_ANY_PACE);
	fd = link_open(places, task->machine, request, err);
	if (fd < 0)
		return -1;
	/* If this fails, the next read says why. */
	if (sequel)
		channel_send(fd, sequel, err);
	if (errand_await(fd, task->machine, answer, err) < 0)
		return -1;
	task_link_note(places, task, answer);
	return link_expect_done(answer, task->machine, err);
}

/* With no line, it is a sign of life. */
static int send_line(const char *line, struct err *err)
{
	AUTO(msg_free) struct msg said = { .type = LINK_SAID };

	if (line)
		msg_add(&said, "line", line);
	return channel_send(LINK_FD, &said, err);
}

/* Sends each whole line that has been said. held keeps the start of the next. */
static int send_lines(struct buf *held, struct err *err)
{
	while (fd_read_some(SAID_FD, held, ERRAND_LINE_MAX - held->len) > 0) {
		const char *end;

		while ((end = memchr(held->data, '\n', held->len)) ||
		       held->len == ERRAND_LINE_MAX) {
			size_t len = end ? (size_t)(end - held->data) : held->len;
			AUTO_FREE char *line = xstrndup(held->data, len);

			if (send_line(line, err) < 0)
				return -1;
			buf_consume(held, len + !!end);
		}
	}
	return 0;
}

/* Returns 1 to go on, 0 once the errand is over, or -1 if nobody listens any more. */
static int report_some(struct buf *held, struct err *err)
{
	struct pollfd watch[] = { { LINK_FD, POLLRDHUP, 0 },
				  { WORKER_FD, POLLIN, 0 },
				  { SAID_FD, POLLIN, 0 } };
	AUTO(msg_free) struct msg msg = { 0 };

	if (poll(watch, ARRAY_LEN(watch), ERRAND_PULSE_MS) == 0)
		return send_line(NULL, err) < 0 ? -1 : 1;
	if (watch[0].revents || send_lines(held, err) < 0)
		return -1;
	if (!watch[1].revents)
		return 1;
	if (channel_recv(WORKER_FD, &msg, ERRAND_SILENCE_MS, err) < 0)
		return 0;
	return channel_send(LINK_FD, &msg, err) < 0 ? -1 : 1;
}

static int report(void *unused)
{
	AUTO(buf_free) struct buf held = { 0 };
	struct err ignored;
	int result;

	(void)unused;
	fd_set_nonblocking(SAID_FD);
	do
		result = report_some(&held, &ignored);
	while (result > 0);
	if (result < 0)
		kill(getppid(), SIGHUP);
	return 0;
}

int errand_begin(struct errand *errand, int link, struct err *err)
{
	AUTO_FD int theirs = -1;
	AUTO_FD int heard = -1;
	AUTO_FD int said = -1;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return err_sys(err, "cannot create a pipe");
	heard = ends[0];
	said = ends[1];
	if (channel_pair(&errand->to_reporter, &theirs, err) < 0)
		return -1;
	signal(SIGHUP, SIG_DFL);
	errand->reporter = spawn_start(
		&(struct spawn){ .argv = ARGV("the reporter"),
				 .fds = { SPAWN_NULL, SPAWN_NULL, SPAWN_NULL, [SAID_FD] = heard,
					  [WORKER_FD] = theirs, [LINK_FD] = link },
				 .fd_count = LINK_FD + 1,
				 .run = report },
		err);
	if (errand->reporter < 0)
		return -1;
	errand->old_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	if (errand->old_stderr < 0 || dup2(said, STDERR_FILENO) < 0)
		return err_sys(err, "cannot redirect standard error");
	return 0;
}

int errand_send(const struct errand *errand, const struct msg *msg, struct err *err)
{
	return channel_send(errand->to_reporter, msg, err);
}

void errand_hold(bool held)
{
	sigset_t hang_up;

	sigemptyset(&hang_up);
	sigaddset(&hang_up, SIGHUP);
	sigprocmask(held ? SIG_BLOCK : SIG_UNBLOCK, &hang_up, NULL);
}

void errand_end(struct errand *errand)
{
	struct err ignored;

	/* A child may have a copy of the socket. */
	if (errand->to_reporter >= 0)
		shutdown(errand->to_reporter, SHUT_WR);
	if (errand->reporter > 0)
		spawn_wait(errand->reporter, &ignored);
	if (errand->old_stderr >= 0)
		dup2(errand->old_stderr, STDERR_FILENO);
	close_fd(&errand->to_reporter);
	close_fd(&errand->old_stderr);
	errand->reporter = 0;
}
