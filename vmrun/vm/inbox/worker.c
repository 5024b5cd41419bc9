#include "vmrun/vm/inbox/worker.h"

#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>

#include "bridge/git/protocol.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/limits/limits.h"
#include "common/os/file.h"
#include "common/os/pidfd.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/sandbox/installed.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "common/wire/channel.h"
#include "vmrun/state/project/task_base.h"

#define ACTIVITY_REST_MS 100

/*
 * receive-pack has no time limit of its own. An edge-triggered watch fires whenever either side
 * moves bytes, which tells a silent connection from a busy one without our reading any.
 */
static int watch_activity(int stream, struct err *err)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLOUT | EPOLLET };
	AUTO_FD int watch = epoll_create1(EPOLL_CLOEXEC);

	if (watch < 0 || epoll_ctl(watch, EPOLL_CTL_ADD, stream, &event) < 0)
		return err_sys(err, "cannot watch the guest's connection");
	return take_fd(&watch);
}

static int lead_group(void *context, struct err *err)
{
	(void)context;
	return setsid() < 0 ? err_sys(err, "cannot start a session") : 0;
}

int worker_command(const struct client *client, const struct inbox *inbox, const char *git_command,
		   struct strv *argv, struct strv *env, struct err *err)
{
	AUTO_FREE char *program = program_libexec("vmrun-git", err);
	AUTO_FREE char *base = task_base_dir(client->project, client->task);
	AUTO_FREE char *base_objects = xasprintf("%s/objects", base);
	AUTO_FREE char *task_objects = project_task_objects(client->project, client->task);

	if (!program)
		return -1;
	strv_extend(argv, ARGV(program, git_command, inbox->dir, base_objects, task_objects,
			       project_is_partial(client->project) ? "partial" : "whole"));
	strv_push_owned(env, limits_variable());
	for (const char *const *name = ARGV(INSTALLED_USER_VARIABLES); *name; name++)
		if (getenv(*name))
			strv_push_owned(env, xasprintf("%s=%s", *name, getenv(*name)));
	return 0;
}

int worker_start(struct worker *worker, const struct client *client, const struct inbox *inbox,
		 int stream, struct err *err)
{
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO(strv_free) struct strv env = { 0 };
	AUTO_FD int channel = -1;
	AUTO_FD int errors = -1;
	struct spawn spawn = {
		.clear_env = true,
		.fds = { stream, stream },
		.fd_count = GIT_WORKER_CHANNEL_FD + 1,
		.prepare = lead_group,
	};

	if (worker_command(client, inbox, client->service->git_command, &argv, &env, err) < 0)
		return -1;
	spawn.argv = strv_array(&argv);
	spawn.env = strv_array(&env);
	if (channel_pair(&worker->channel, &channel, err) < 0 ||
	    channel_pair(&worker->errors, &errors, err) < 0)
		return -1;
	worker->activity = watch_activity(stream, err);
	if (worker->activity < 0)
		return -1;
	spawn.fds[STDERR_FILENO] = errors;
	spawn.fds[GIT_WORKER_CHANNEL_FD] = channel;
	worker->pid = spawn_start(&spawn, err);
	if (worker->pid < 0)
		return -1;
	worker->ended = pidfd_of(worker->pid);
	return worker->ended < 0 ? err_sys(err, "cannot watch the git worker") : 0;
}

static void read_stderr(struct worker *worker)
{
	if (fd_read_some(worker->errors, &worker->stderr_text, WORKER_STDERR_MAX) <= 0)
		close_fd(&worker->errors);
	if (worker->stderr_text.len > WORKER_STDERR_MAX)
		buf_truncate(&worker->stderr_text, WORKER_STDERR_MAX);
}

int worker_next(struct worker *worker, int idle_ms, struct msg *request, struct err *err)
{
	int64_t deadline = clock_deadline(idle_ms);
	bool resting = false; /* so that a busy connection does not wake us for every packet */

	for (;;) {
		enum {
			CHANNEL,
			ERRORS,
			ACTIVITY,
			ENDED
		};
		struct pollfd watch[] = {
			[CHANNEL] = { .fd = worker->channel, .events = POLLIN },
			[ERRORS] = { .fd = worker->errors, .events = POLLIN },
			[ACTIVITY] = { .fd = resting ? -1 : worker->activity, .events = POLLIN },
			[ENDED] = { .fd = worker->ended, .events = POLLIN },
		};
		int wait_ms = resting ? ACTIVITY_REST_MS : clock_left_ms(deadline);
		struct epoll_event event;

		if (poll(watch, ARRAY_LEN(watch), wait_ms) < 0 && errno != EINTR)
			return err_sys(err, "cannot wait for the git worker");
		if (watch[ERRORS].revents)
			read_stderr(worker);
		if (watch[ENDED].revents)
			return 0;
		if (watch[CHANNEL].revents) {
			if (channel_recv(worker->channel, request, WORKER_REQUEST_TIMEOUT_MS,
					 err) == 0)
				return 1;
			if (err->code != EPIPE)
				return err_wrap(err, "cannot understand the git worker");
			close_fd(&worker->channel);
		}
		if (watch[ACTIVITY].revents) {
			epoll_wait(worker->activity, &event, 1, 0);
			deadline = clock_deadline(idle_ms);
		} else if (!resting && clock_left_ms(deadline) == 0) {
			return err_set(err, "the connection was silent for %s",
				       units_duration(idle_ms).text);
		}
		resting = watch[ACTIVITY].revents != 0;
	}
}

int worker_stop(struct worker *worker)
{
	struct err ignored;
	int status = 0;

	if (worker->pid > 0) {
		/* Before the wait, while the pid cannot yet be reused. */
		kill(-worker->pid, SIGKILL);
		status = spawn_wait(worker->pid, &ignored);
	}
	buf_chomp(&worker->stderr_text);
	if (worker->stderr_text.len > 0)
		say("git: %s", worker->stderr_text.data);
	buf_free(&worker->stderr_text);
	close_fd(&worker->ended);
	close_fd(&worker->channel);
	close_fd(&worker->errors);
	close_fd(&worker->activity);
	worker->pid = -1;
	return status;
}
