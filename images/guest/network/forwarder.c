#include "images/guest/network/forwarder.h"

#include <assert.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/os/loopback.h"
#include "common/os/pump.h"
#include "common/os/stream_relay.h"
#include "common/text/say.h"
#include "common/wire/channel.h"
#include "images/guest/layout.h"
#include "images/guest/network/refusals.h"
#include "images/guest/system/vsock.h"

/* Route 0 is the proxy, and the rest are secrets. This file's size is how many are served. */
#define ROUTES_PATH NETWORK_DIR "/routes"
#define ROUTES_MAX (1 + GUEST_SECRETS_MAX)

#define STATUS_LINE_MAX 1024

static_assert(ROUTES_MAX <= STREAM_RELAY_LISTENERS_MAX, "one switchboard serves every route");

static uint16_t guest_port(size_t route)
{
	return route == 0 ? GUEST_PROXY_PORT : GUEST_SECRET_PORT + route - 1;
}

static uint32_t host_port(size_t route)
{
	return route == 0 ? HOST_PORT_PROXY : HOST_PORT_SECRET + route - 1;
}

/* The wait is short: the host's vsock device accepts by itself, before any server has. */
static int dial_host(void *first_route, size_t listener)
{
	struct err ignored;

	return vsock_connect(host_port(*(size_t *)first_route + listener), &ignored);
}

/* Logs why the proxy refused a CONNECT, since curl and git show only the status code. */
static int peek_at_reply(void *context, int far, struct buf *heard)
{
	char line[STATUS_LINE_MAX] = "";

	(void)context, (void)heard;
	recv(far, line, sizeof(line) - 1, MSG_PEEK);
	refusals_note_reply(line);
	return 1;
}

/* The request's connection and its lock must not live on in this process. */
static void keep_only_listeners(const struct stream_relay *board)
{
	unsigned int next = STDERR_FILENO + 1;

	/* Opened one after another, they are in rising order. */
	for (size_t i = 0; i < board->listener_count; i++) {
		close_range(next, board->listeners[i] - 1, 0);
		next = board->listeners[i] + 1;
	}
	close_range(next, ~0U, 0);
}

int forwarder_start(uint64_t secrets, struct err *err)
{
	static const char marks[ROUTES_MAX];
	struct stat st;
	size_t first = stat(ROUTES_PATH, &st) == 0 ? st.st_size : 0;
	AUTO(stream_relay_close)
	struct stream_relay board = {
		.dial = dial_host,
		.greet = peek_at_reply,
		.context = &first,
	};
	pid_t pid;

	if (secrets > GUEST_SECRETS_MAX)
		return err_set(err, "a task can have at most %d secrets", GUEST_SECRETS_MAX);
	if (first > secrets)
		return 0;
	for (size_t route = first; route <= secrets; route++) {
		int listener = loopback_listen(AF_INET, &(uint16_t){ guest_port(route) }, err);

		if (listener < 0)
			return -1;
		board.listeners[board.listener_count++] = listener;
	}
	pid = fork();
	if (pid == 0) {
		keep_only_listeners(&board);
		stream_relay_run(&board, -1, err);
		_exit(say_failure(err, 1));
	}
	if (pid < 0)
		return err_sys(err, "cannot start the forwarder");
	return file_write(ROUTES_PATH, marks, secrets + 1, 0644, err);
}

/* A server on "localhost" may have taken either address. */
static int connect_locally(uint16_t port, struct err *err)
{
	struct err ignored;
	int server = loopback_connect(AF_INET, port, err);

	if (server < 0)
		server = loopback_connect(AF_INET6, port, &ignored);
	if (server < 0 && err->code == ECONNREFUSED)
		return err_set(err, "nothing listens on port %u of the guest's loopback", port);
	return server;
}

int forwarder_dial(int sock, uint64_t port, struct err *err)
{
	AUTO(pump_free) struct pump pump = { 0 };
	AUTO_FD int server = -1;

	if (port == 0 || port > UINT16_MAX)
		return err_set(err, "the request names no port");
	server = connect_locally(port, err);
	if (server < 0)
		return -1;
	if (fd_set_nonblocking(server) < 0 || fd_set_nonblocking(sock) < 0)
		return err_sys(err, "cannot set up the connection");
	if (channel_send(sock, &(struct msg){ .type = MSG_DONE }, err) < 0)
		return -1;
	pump = pump_between(sock, server);
	while (!pump_has_ended(&pump) && pump_step(&pump, err) == 0)
		continue;
	return 0;
}
