#include "vmrun/task/client/control.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/os/unix_socket.h"
#include "vmrun/state/link/task_link.h"
#include "vmrun/state/link/watch.h"

/* Longer than any wait of the supervisor's own, such as that for the boot. */
#define ANSWER_TIMEOUT_MS (10 * 60 * 1000)
/* From a task's first record until its supervisor listens. */
#define LISTEN_TIMEOUT_MS 10000
#define LISTEN_RETRY_MS 10
/* From a stream's breaking until the supervisor has ended the VM and knows why. */
#define EXPLAIN_TIMEOUT_MS 20000
/* A laptop that has just woken needs a moment, and no machine may keep us spinning. */
#define RECONNECT_PAUSE_MS 2000
#define ABANDON_TIMEOUT_MS 60000
/* A supervisor stays after the end only while someone is slow to read its last output. */
#define EXIT_TIMEOUT_MS 3000

/* Passes on only a few variables, since the others may hold credentials. */
static void choose_environment(struct strv *env)
{
	strv_push_owned(env, xasprintf("PATH=%s", getenv("PATH") ?: "/usr/bin:/bin"));
	for (const char *const *name = ARGV(SUPERVISOR_GIT_VARIABLES); *name; name++)
		if (getenv(*name))
			strv_push_owned(env, xasprintf("%s=%s", *name, getenv(*name)));
}

int control_launch(const struct places *places, const char *role, const char *operand, int lock,
		   struct control *out, struct err *err)
{
	AUTO_FREE char *program = program_libexec("vmrun-supervisor", err);
	AUTO(strv_free) struct strv env = { 0 };
	AUTO_FD int theirs = -1;
	pid_t pid;

	if (!program || channel_pair(&out->fd, &theirs, err) < 0)
		return -1;
	choose_environment(&env);
	/* The supervisor's parent exits at once. This makes the supervisor ours to reap. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid = spawn_start(
		&(struct spawn){
			.argv = ARGV(program, places->state, places->data, places->config, role,
				     operand),
			.env = strv_array(&env),
			.clear_env = true,
			.dir = "/",
			.fds = { SPAWN_NULL, SPAWN_NULL, SPAWN_NULL,
				 [SUPERVISOR_LAUNCHER_FD] = theirs, [SUPERVISOR_LOCK_FD] = lock },
			.fd_count = SUPERVISOR_LOCK_FD + 1,
			.outlives_us = true,
		},
		err);
	/* If it failed, the answer to our first request says why. */
	return pid < 0 || spawn_wait(pid, err) < 0 ? -1 : 0;
}

static int not_running(const struct task *task, struct err *err)
{
	err_format(err, ESRCH, "task %s is not running; its state is '%s'", task->name,
		   task_state_name(task->state));
	if (task->state == TASK_DISCARDED)
		return -1;
	return err_hint(err, "Boot it again with: vmrun resume -d %s", task->name);
}

/* Returns a connection of that type to a task on another machine. */
static int open_tunnel(const struct control *control, enum link_message type, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = type };
	AUTO(msg_free) struct msg answer = { 0 };
	int fd;

	if (control->is_watched)
		watch_request(&request, WATCH_ANY_PACE);
	fd = task_link_call(control->places, control->away, &request, &answer,
			    control->timeout_ms ?: ANSWER_TIMEOUT_MS, err);
	if (fd < 0 && answer.type == MSG_FAILED && err->code != LINK_UNREACHABLE &&
	    !task_is_live(control->away))
		return not_running(control->away, err);
	return fd;
}

void control_set_away(struct control *control, const struct places *places, struct task *task)
{
	control->places = places;
	control->away = xcalloc(1, sizeof(*task));
	*control->away = *task;
	*task = (struct task){ 0 };
}

int control_connect(const struct places *places, const char *name, struct control *out,
		    struct err *err)
{
	int64_t deadline = clock_deadline(LISTEN_TIMEOUT_MS);

	do {
		AUTO(task_free) struct task task = { 0 };
		AUTO_FREE char *path = NULL;

		if (task_read(places->state, name, &task, err) < 0)
			return -1;
		if (task.machine && task.state != TASK_DISCARDED) {
			control_set_away(out, places, &task);
			out->fd = open_tunnel(out, LINK_CONTROL, err);
			return out->fd < 0 ? -1 : 0;
		}
		if (!task_is_live(&task))
			return not_running(&task, err);
		path = task_path(&task, VM_SOCKET);
		out->fd = socket_connect(path, err);
		if (out->fd >= 0)
			return 0;
		poll(NULL, 0, LISTEN_RETRY_MS);
	} while (clock_left_ms(deadline) > 0);
	return err_wrap(err, "the supervisor of %s does not answer", name);
}

int control_reconnect(struct control *control, struct err *err)
{
	close_fd(&control->fd);
	poll(NULL, 0, RECONNECT_PAUSE_MS);
	control->fd = open_tunnel(control, LINK_CONTROL, err);
	return control->fd < 0 ? -1 : 0;
}

static bool has_ended(const struct control *control)
{
	return control->ended.type == CONTROL_ENDED;
}

static int say_why_it_ended(const struct control *control, struct err *err)
{
	err_format(err, ESRCH, "%s", msg_get(&control->ended, "error") ?: "the task has ended");
	return -1;
}

int control_lost(const struct control *control, struct err *err)
{
	err_format(err, LINK_UNREACHABLE, "%s is unreachable: the connection to task %s was lost",
		   control->away->machine, control->away->name);
	return err_hint(err, "The task goes on without it. Return to it with: vmrun attach %s",
			control->away->name);
}

/* Returns 1 with a message, 0 once CONTROL_ENDED has come, or -1. */
static int receive(struct control *control, struct msg *msg, int *passed_fd, int timeout_ms,
		   struct err *err)
{
	if (has_ended(control))
		return 0;
	if (channel_recv_fd(control->fd, msg, passed_fd, timeout_ms, err) < 0) {
		if (err->code == EPIPE && control->away)
			control_lost(control, err);
		else if (err->code == EPIPE)
			err_format(err, EPIPE, "the task's supervisor was killed");
		else
			err_wrap(err, "cannot reach the task's supervisor");
		return -1;
	}
	if (msg->type != CONTROL_ENDED)
		return 1;
	control->ended = *msg;
	*msg = (struct msg){ 0 };
	return 0;
}

static int call(struct control *control, const struct msg *request, struct msg *reply,
		int *passed_fd, struct err *err)
{
	int got;

	/* These name a port or a folder, which would be taken for the other machine's. */
	if (control->away &&
	    (request->type == CONTROL_REVERSE_FORWARD || request->type == CONTROL_ADD_SHARE))
		return err_set(err, "task %s runs on %s, and cannot reach into this machine",
			       control->away->name, control->away->machine);
	/* A supervisor that has gone may have left its reason for us to read. */
	if (channel_send(control->fd, request, err) < 0 && err->code != EPIPE &&
	    err->code != ECONNRESET)
		return -1;
	got = receive(control, reply, passed_fd, control->timeout_ms ?: ANSWER_TIMEOUT_MS, err);
	if (got == 0)
		return say_why_it_ended(control, err);
	return got < 0 ? -1 : msg_expect(reply, MSG_DONE, err);
}

int control_call(struct control *control, const struct msg *request, struct msg *reply,
		 struct err *err)
{
	AUTO(msg_free) struct msg unused = { 0 };
	AUTO_FD int unwanted = -1;

	return call(control, request, reply ? reply : &unused, &unwanted, err);
}

int control_open(struct control *control, enum control_message type, struct err *err)
{
	AUTO(msg_free) struct msg reply = { 0 };
	AUTO_FD int stream = -1;

	if (call(control, &(struct msg){ .type = type }, &reply, &stream, err) < 0)
		return -1;
	return stream < 0 ? err_set(err, "no stream came from the supervisor") : take_fd(&stream);
}

int control_open_guest(struct control *control, struct err *err)
{
	if (control->away)
		return open_tunnel(control, LINK_GUEST, err);
	return control_open(control, CONTROL_CONNECT, err);
}

int control_explain(struct control *control, struct err *err)
{
	struct err why;

	if (err->code != EPIPE && err->code != ECONNRESET)
		return -1;
	if (control_await_end(control, EXPLAIN_TIMEOUT_MS, &why) == 0)
		return say_why_it_ended(control, err);
	if (why.code == EPIPE || why.code == LINK_UNREACHABLE)
		*err = why;
	return -1;
}

int control_call_guest(struct control *control, const struct msg *request, struct msg *reply,
		       int timeout_ms, struct err *err)
{
	AUTO_FD int stream = control_open_guest(control, err);

	if (stream < 0)
		return -1;
	if (channel_call(stream, request, reply, timeout_ms, err) == 0)
		return 0;
	return control_explain(control, err);
}

static void await_exit(pid_t pid)
{
	if (spawn_poll(pid, -1, clock_deadline(EXIT_TIMEOUT_MS)) == SPAWN_ENDED)
		waitpid(pid, NULL, WNOHANG);
}

void control_await_ending(struct control *control)
{
	AUTO(msg_free) struct msg answer = { 0 };
	AUTO_FD int unwanted = -1;
	struct err ignored;

	if (channel_send(control->fd, &(struct msg){ .type = CONTROL_AWAIT_ENDING }, &ignored) == 0)
		receive(control, &answer, &unwanted, NO_TIMEOUT, &ignored);
}

uint64_t control_await_turn(struct control *control, uint64_t after)
{
	AUTO(msg_free) struct msg request = { .type = CONTROL_AWAIT_TURN };
	AUTO(msg_free) struct msg answer = { 0 };
	AUTO_FD int unwanted = -1;
	struct err ignored;

	msg_add_u64(&request, "after", after);
	if (channel_send(control->fd, &request, &ignored) < 0 ||
	    receive(control, &answer, &unwanted, NO_TIMEOUT, &ignored) <= 0)
		return 0;
	/* A supervisor that refuses the request takes no reports either. */
	if (answer.type == MSG_FAILED)
		control_await_ending(control);
	return msg_get_u64(&answer, "turn", 0);
}

int control_await_end(struct control *control, int timeout_ms, struct err *err)
{
	int64_t deadline = clock_deadline(timeout_ms);
	AUTO(msg_free) struct msg skipped = { 0 };
	int got;

	do {
		AUTO_FD int unwanted = -1;

		got = receive(control, &skipped, &unwanted, clock_left_ms(deadline), err);
	} while (got > 0);
	if (got < 0)
		return -1;
	if (!control->away)
		await_exit((pid_t)msg_get_u64(&control->ended, "pid", 0));
	return 0;
}

void control_abandon(struct control *control)
{
	struct err ignored;

	if (control->fd >= 0 && shutdown(control->fd, SHUT_WR) == 0)
		control_await_end(control, ABANDON_TIMEOUT_MS, &ignored);
}

static int kill_away(const struct control *control, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = LINK_KILL };
	AUTO_FD int link = task_link_call(control->places, control->away, &request, NULL,
					  ABANDON_TIMEOUT_MS, err);

	return link < 0 ? -1 : 0;
}

int control_kill(struct control *control, struct err *err)
{
	struct ucred peer;
	socklen_t len = sizeof(peer);

	if (control->away)
		return kill_away(control, err);
	if (getsockopt(control->fd, SOL_SOCKET, SO_PEERCRED, &peer, &len) < 0 || peer.pid <= 0 ||
	    kill(peer.pid, SIGKILL) < 0)
		return err_sys(err, "cannot kill the task's supervisor");
	await_exit(peer.pid);
	return 0;
}

void control_close(struct control *control)
{
	close_fd(&control->fd);
	msg_free(&control->ended);
	if (control->away)
		task_free(control->away);
	free(take_ptr(&control->away));
}
