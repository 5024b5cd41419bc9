#include "vmrun/state/link/link.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/wire/channel.h"
#include "vmrun/state/link/client_id.h"
#include "vmrun/state/link/failure.h"
#include "vmrun/state/link/watch.h"
#include "vmrun/state/store/task.h"

/* How long the greeting may take. */
#define THROUGH_MASTER_MS 5000 /* then we take its connection for dead, as after a sleep */
#define WITH_LOGIN_MS 15000    /* ssh gives up sooner if nothing answers at all */
#define WITH_TYPING_MS 120000
#define WHILE_DOWN_MS 1000

#define EXIT_WAIT_MS 2000
#define ERRORS_MAX 65536
#define CHUNK 4096

/* Beside the master's socket, from a failure to reach the machine until it next answers. */
#define DOWN_SUFFIX ".down"

/* The processes of open links. A caller has only the socket, so they are reaped here. */
static struct {
	pid_t *pids;
	size_t len;
} sessions;

static void reap_sessions(void)
{
	for (size_t i = sessions.len; i-- > 0;)
		if (waitpid(sessions.pids[i], NULL, WNOHANG) != 0)
			sessions.pids[i] = sessions.pids[--sessions.len];
}

static void stop_ssh(struct link *link)
{
	if (link->pid > 0 && kill(link->pid, SIGKILL) == 0)
		waitpid(link->pid, NULL, 0);
	link->pid = 0;
	close_fd(&link->fd);
	close_fd(&link->errors);
}

static void mark_down(const struct link *link, bool is_down)
{
	AUTO_FREE char *path = ssh_path(&link->ssh, DOWN_SUFFIX);
	struct err ignored;

	if (is_down)
		file_write(path, "", 0, 0600, &ignored);
	else
		unlink(path);
}

static int patience_ms(const struct link *link, enum link_manner manner)
{
	AUTO_FREE char *down = ssh_path(&link->ssh, DOWN_SUFFIX);

	if (link->may_retry)
		return THROUGH_MASTER_MS;
	if (manner == LINK_IN_PASSING && file_exists(down))
		return WHILE_DOWN_MS;
	return link->ssh.may_ask ? WITH_TYPING_MS : WITH_LOGIN_MS;
}

static int start_ssh(struct link *link, const struct msg *hello, enum link_manner manner)
{
	struct err *err = &link->err;
	AUTO_FD int stream = -1;
	AUTO_FD int errors = -1;

	if (link->request.body.len > LINK_REQUEST_MAX)
		return err_set(err, "a request to %s exceeds %d bytes", link->machine,
			       LINK_REQUEST_MAX);
	greeting_free(&link->greeting);
	link->deadline = clock_deadline(patience_ms(link, manner));
	if (channel_pair(&link->fd, &stream, err) < 0 ||
	    channel_pair(&link->errors, &errors, err) < 0 ||
	    channel_send(link->fd, hello, err) < 0 ||
	    channel_send(link->fd, &link->request, err) < 0)
		return -1;
	link->pid = ssh_start(&link->ssh, stream, errors, err);
	return link->pid < 0 ? -1 : 0;
}

static int explain_end(struct link *link)
{
	AUTO(buf_free) struct buf errors = { 0 };
	int status = SSH_FAILED;

	if (spawn_poll(link->pid, -1, clock_deadline(EXIT_WAIT_MS)) == SPAWN_ENDED) {
		status = spawn_wait(link->pid, &link->err);
		link->pid = 0;
	}
	fd_set_nonblocking(link->errors);
	fd_read_some(link->errors, &errors, ERRORS_MAX);
	return failure_of_ssh(link->machine, status, &errors, &link->err);
}

/* Returns 1 once the greeting is whole and good, 0 if more must come, or -1. */
static int hear_greeting(struct link *link)
{
	char chunk[CHUNK];
	ssize_t len = recv(link->fd, chunk, sizeof(chunk), MSG_PEEK | MSG_DONTWAIT);
	struct cursor in = cursor_over(chunk, MAX(len, 0));

	if (len <= 0)
		return len < 0 && errno == EAGAIN ? 0 : explain_end(link);
	if (!greeting_read(&link->greeting, &in))
		return failure_of_banner(link->machine, &link->greeting, &link->err);
	/* What follows the greeting stays in the socket, for the caller. */
	recv(link->fd, chunk, len - in.left, MSG_DONTWAIT);
	if (link->greeting.is_complete && link->greeting.protocol != LINK_PROTOCOL)
		return failure_of_protocol(link->machine, &link->greeting, &link->err);
	return link->greeting.is_complete;
}

static int time_out(struct link *link)
{
	AUTO_FREE char *banner = greeting_quote_banner(&link->greeting);

	if (banner)
		return failure_of_banner(link->machine, &link->greeting, &link->err);
	return failure_unreachable(link->machine, "it did not answer in time", &link->err);
}

static int keep_open(struct link *link)
{
	if (watch_is_wanted(&link->request)) {
		pid_t watcher = watch_start(link->machine, &link->request, &link->fd, link->errors,
					    &link->err);

		if (watcher < 0)
			return -1;
		ARRAY_PUSH(sessions.pids, sessions.len, watcher);
	}
	ARRAY_PUSH(sessions.pids, sessions.len, link->pid);
	link->pid = 0;
	close_fd(&link->errors);
	mark_down(link, false);
	return 0;
}

static void give_up(struct link *link)
{
	stop_ssh(link);
	if (link->err.code == LINK_UNREACHABLE)
		mark_down(link, true);
}

static void advance(struct link *link, bool is_readable, const struct msg *hello,
		    enum link_manner manner)
{
	int heard = is_readable ? hear_greeting(link) : 0;

	if (heard == 0 && clock_left_ms(link->deadline) == 0)
		heard = time_out(link);
	if (heard < 0 && link->err.code == LINK_UNREACHABLE && link->may_retry) {
		stop_ssh(link);
		ssh_retire_master(&link->ssh);
		link->may_retry = false;
		heard = start_ssh(link, hello, manner);
	}
	if (heard < 0 || (heard > 0 && keep_open(link) < 0))
		give_up(link);
}

static void await_greetings(struct link *links, size_t len, const struct msg *hello,
			    enum link_manner manner)
{
	AUTO_FREE struct pollfd *watch = xcalloc(len, sizeof(*watch));

	for (;;) {
		int64_t first = INT64_MAX;

		for (size_t i = 0; i < len; i++) {
			watch[i] =
				(struct pollfd){ links[i].pid > 0 ? links[i].fd : -1, POLLIN, 0 };
			if (links[i].pid > 0)
				first = MIN(first, links[i].deadline);
		}
		if (first == INT64_MAX)
			return;
		poll(watch, len, clock_left_ms(first));
		for (size_t i = 0; i < len; i++)
			if (links[i].pid > 0)
				advance(&links[i], watch[i].revents, hello, manner);
	}
}

static int begin(const struct places *places, struct link *link, const struct msg *hello,
		 enum link_manner manner)
{
	AUTO_FD int terminal =
		manner == LINK_ATTENDED ? open("/dev/tty", O_RDONLY | O_CLOEXEC) : -1;

	ssh_free(&link->ssh);
	if (ssh_init(&link->ssh, places, link->machine, &link->err) < 0)
		return -1;
	link->ssh.may_ask = terminal >= 0;
	link->may_retry = ssh_has_master(&link->ssh);
	return start_ssh(link, hello, manner);
}

static int write_hello(const struct places *places, struct msg *hello, struct err *err)
{
	AUTO_FREE char *client = client_id_get(places, err);

	if (!client)
		return -1;
	hello->type = LINK_HELLO;
	msg_add_u64(hello, "protocol", LINK_PROTOCOL);
	msg_add(hello, "client", client);
	return 0;
}

void link_start_early(const struct places *places, struct link *link)
{
	AUTO(msg_free) struct msg hello = { 0 };
	AUTO(ssh_free) struct ssh ssh = { 0 };

	if (ssh_init(&ssh, places, link->machine, &link->err) == 0 && ssh_has_master(&ssh) &&
	    write_hello(places, &hello, &link->err) == 0 &&
	    begin(places, link, &hello, LINK_ATTENDED) < 0)
		stop_ssh(link);
}

void link_open_all(const struct places *places, struct link *links, size_t len,
		   enum link_manner manner)
{
	AUTO(msg_free) struct msg hello = { 0 };
	struct err err;
	bool has_hello = write_hello(places, &hello, &err) == 0;

	reap_sessions();
	for (size_t i = 0; i < len; i++) {
		if (!has_hello)
			links[i].err = err;
		else if (links[i].pid <= 0 && begin(places, &links[i], &hello, manner) < 0)
			stop_ssh(&links[i]);
	}
	await_greetings(links, len, &hello, manner);
}

int link_open(const struct places *places, const char *machine, const struct msg *request,
	      struct err *err)
{
	AUTO(link_close) struct link link = LINK_INIT;

	link.machine = machine;
	link.request.type = request->type;
	buf_append(&link.request.body, request->body.data, request->body.len);
	link_open_all(places, &link, 1, LINK_ATTENDED);
	if (link.fd < 0)
		*err = link.err;
	return take_fd(&link.fd);
}

int link_explain(const char *machine, const char *action, struct err *err)
{
	if (err->code == EPIPE || err->code == ECONNRESET)
		return failure_unreachable(machine, "the connection was lost", err);
	if (err->code == ETIMEDOUT)
		return failure_unreachable(machine, "it did not answer in time", err);
	return err_wrap(err, "cannot %s %s", action, machine);
}

int link_receive(int fd, const char *machine, struct msg *out, int timeout_ms, struct err *err)
{
	if (channel_recv(fd, out, timeout_ms, err) < 0)
		return link_explain(machine, "read the answer of", err);
	return 0;
}

int link_expect_done(const struct msg *answer, const char *machine, struct err *err)
{
	if (msg_expect(answer, MSG_DONE, err) == 0)
		return 0;
	if (msg_get(answer, "unreachable"))
		err->code = LINK_UNREACHABLE;
	return err_wrap(err, "on %s", machine);
}

void link_list_in_use(const struct places *places, struct strv *out)
{
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	task_list(places->state, &names, &ignored);
	for (size_t i = 0; i < names.len; i++) {
		AUTO(task_free) struct task task = { 0 };

		if (task_read(places->state, names.items[i], &task, &ignored) == 0 &&
		    task.machine && task.state != TASK_DISCARDED &&
		    !strv_contains(out, task.machine))
			strv_push(out, task.machine);
	}
}

void link_release_all(const struct places *places, const struct strv *machines)
{
	AUTO(strv_free) struct strv in_use = { 0 };
	struct err ignored;

	link_list_in_use(places, &in_use);
	for (size_t i = 0; i < machines->len; i++) {
		AUTO(ssh_free) struct ssh ssh = { 0 };

		if (!strv_contains(&in_use, machines->items[i]) &&
		    ssh_init(&ssh, places, machines->items[i], &ignored) == 0)
			ssh_retire_master(&ssh);
	}
}

void link_release(const struct places *places, const char *machine)
{
	AUTO(strv_free) struct strv one = { 0 };

	strv_push(&one, machine);
	link_release_all(places, &one);
}

void link_close(struct link *link)
{
	stop_ssh(link);
	msg_free(&link->request);
	greeting_free(&link->greeting);
	ssh_free(&link->ssh);
}
