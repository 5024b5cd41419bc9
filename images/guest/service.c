#include "images/guest/service.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "images/guest/system/oom.h"

#define READ_CHUNK 65536
#define PROBE_PAUSE_MS 100
/* After a failure: how long to wait for the last output. */
#define LINGER_MS 1000
#define STATUS_NOT_FOUND 127

struct startup {
	const char *run;
	const char *ready;
	const struct strv *env;
	int timeout_ms;
	pid_t pid;       /* of `run`, and so of its process group */
	bool has_exited; /* with success, as a program that leaves a daemon does */
};

static int open_log(const char *path)
{
	return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
}

/* Copies standard input to the log. It reads on if that fails, or the service would get SIGPIPE. */
static int keep_log(void *path)
{
	AUTO_FREE char *older = xasprintf("%s.1", (char *)path);
	AUTO(buf_free) struct buf chunk = { 0 };
	AUTO_FD int log = open_log(path);
	size_t size = 0;

	while (fd_read_some(STDIN_FILENO, &chunk, READ_CHUNK) > 0) {
		size += chunk.len;
		if (size > SERVICE_LOG_BYTES_MAX) {
			close_fd(&log);
			rename(path, older);
			log = open_log(path);
			size = chunk.len;
		}
		fd_write_all(log, chunk.data, chunk.len);
		buf_truncate(&chunk, 0);
	}
	return 0;
}

/* It stays in our session, which quiesce() spares, and ends once nothing can write to it. */
static pid_t start_logger(char *path, int *output, struct err *err)
{
	AUTO_FD int input = -1;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return err_sys(err, "cannot create a pipe");
	input = ends[0];
	*output = ends[1];
	return spawn_start(&(struct spawn){ .argv = ARGV("its log's writer"),
					    .fds = { input },
					    .fd_count = 1,
					    .outlives_us = true,
					    .run = keep_log,
					    .context = path },
			   err);
}

static void quote_log(const char *path, struct err *err)
{
	AUTO_FREE char *older = xasprintf("%s.1", path);
	AUTO(buf_free) struct buf log = { 0 };
	struct err ignored;
	size_t start;
	int lines = 0;

	file_read(older, SERVICE_LOG_BYTES_MAX, &log, &ignored);
	file_read(path, SERVICE_LOG_BYTES_MAX, &log, &ignored);
	buf_chomp(&log);
	for (start = log.len; start > 0 && log.len - start < SERVICE_TAIL_BYTES; start--) {
		char *byte = &log.data[start - 1];

		if (*byte == '\n' && ++lines == SERVICE_TAIL_LINES)
			break;
		/* The host escapes the rest, but a NUL would end the message. */
		if (*byte == '\0')
			*byte = '?';
	}
	if (log.len > 0)
		err_add_line(err, "%s\n%s", start > 0 ? "Its output ended with:" : "It printed:",
			     log.data + start);
}

static int enter_session(void *unused, struct err *err)
{
	(void)unused;
	return setsid() < 0 ? err_sys(err, "cannot start a session") : oom_expose(err);
}

static pid_t start_shell(const char *script, const struct strv *env, int output, struct err *err)
{
	return spawn_start(&(struct spawn){ .argv = ARGV("/bin/sh", "-ec", "--", script),
					    .env = strv_array(env),
					    .clear_env = true,
					    .dir = "/",
					    .fds = { SPAWN_NULL, output, output },
					    .fd_count = 3,
					    .outlives_us = true,
					    .prepare = enter_session },
			   err);
}

static int check_alive(struct startup *startup, struct err *err)
{
	int status;

	if (startup->has_exited || spawn_poll(startup->pid, -1, clock_deadline(0)) <= 0)
		return 0;
	startup->has_exited = true;
	status = spawn_wait(startup->pid, err);
	return status > 0 ? err_set(err, "it exited with status %d", status) : status;
}

/* Waits for one run of `ready`, which may block until the service answers. Returns its status. */
static int await_probe(struct startup *startup, pid_t probe, int64_t deadline, struct err *err)
{
	int ended;

	do {
		ended = spawn_poll(probe, -1, MIN(deadline, clock_deadline(PROBE_PAUSE_MS)));
		if (ended < 0)
			return err_sys(err, "cannot watch its 'ready' command");
		if (check_alive(startup, err) < 0)
			return -1;
		if (!ended && clock_left_ms(deadline) == 0)
			return err_set(err, "it was not ready within %s",
				       units_duration(startup->timeout_ms).text);
	} while (!ended);
	return spawn_wait(probe, err);
}

static int await_ready(struct startup *startup, struct err *err)
{
	int64_t deadline = clock_deadline(startup->timeout_ms);

	for (;;) {
		pid_t probe = start_shell(startup->ready, startup->env, SPAWN_NULL, err);
		int status = probe < 0 ? -1 : await_probe(startup, probe, deadline, err);

		if (status < 0 && probe > 0)
			killpg(probe, SIGKILL);
		if (status <= 0)
			return status;
		if (status == STATUS_NOT_FOUND)
			return err_set(err,
				       "its 'ready' command names a program that is not there");
		if (clock_left_ms(deadline) == 0)
			return err_set(err, "it was not ready within %s",
				       units_duration(startup->timeout_ms).text);
		poll(NULL, 0, PROBE_PAUSE_MS);
	}
}

static int start_and_await(struct startup *startup, char *log_path, struct err *err)
{
	AUTO_FD int output = -1;
	pid_t logger = start_logger(log_path, &output, err);

	if (logger < 0)
		return -1;
	startup->pid = start_shell(startup->run, startup->env, output, err);
	close_fd(&output);
	if (startup->pid < 0)
		return -1;
	if (await_ready(startup, err) == 0)
		return 0;
	killpg(startup->pid, SIGKILL);
	spawn_poll(logger, -1, clock_deadline(LINGER_MS));
	quote_log(log_path, err);
	return -1;
}

int service_start(const struct msg *request, const struct strv *env, const char *log_dir,
		  struct err *err)
{
	const char *name = msg_get(request, "name");
	AUTO_FREE char *log_path = NULL;
	struct startup startup = {
		.run = msg_get(request, "run"),
		.ready = msg_get(request, "ready"),
		.env = env,
		.timeout_ms = (int)MIN(msg_get_u64(request, "timeout_ms", 0),
				       (uint64_t)GUEST_SERVICE_TIMEOUT_MAX_MS),
	};

	if (!name || !startup.run || !startup.ready)
		return err_set(err, "the request names no service");
	log_path = xasprintf("%s/%s.log", log_dir, name);
	return dir_make(log_dir, 0755, err) < 0 ? -1 : start_and_await(&startup, log_path, err);
}
