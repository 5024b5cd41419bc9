#include "common/os/stream_relay.h"

#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/os/pump.h"

/* For each listener in one round, so that new clients do not hold up open connections. */
#define ACCEPTS_MAX 16
#define ACCEPT_RETRY_MS 100

#define WATCHES_MAX                                                                                \
	(STREAM_RELAY_CONNECTIONS_MAX * PUMP_DIRECTIONS + STREAM_RELAY_LISTENERS_MAX + 1)

struct connection {
	struct pump pump;
	struct buf heard;
	bool greeted;
};

struct loop {
	const struct stream_relay *relay;
	struct connection connections[STREAM_RELAY_CONNECTIONS_MAX];
	size_t count;
	bool starved; /* accept() lacked descriptors or memory, so pause it */
};

static void close_connection(struct loop *loop, struct connection *connection)
{
	for (int i = 0; i < PUMP_DIRECTIONS; i++)
		close(connection->pump.flows[i].from);
	pump_free(&connection->pump);
	buf_free(&connection->heard);
	*connection = loop->connections[--loop->count];
}

static void loop_free(struct loop *loop)
{
	while (loop->count > 0)
		close_connection(loop, &loop->connections[0]);
}

static void accept_connections(struct loop *loop, size_t listener)
{
	const struct stream_relay *relay = loop->relay;

	for (int i = 0; i < ACCEPTS_MAX && loop->count < STREAM_RELAY_CONNECTIONS_MAX; i++) {
		AUTO_FD int near = accept4(relay->listeners[listener], NULL, NULL,
					   SOCK_CLOEXEC | SOCK_NONBLOCK);
		AUTO_FD int far = -1;

		if (near < 0) {
			loop->starved |= errno != EAGAIN && errno != ECONNABORTED;
			return;
		}
		far = relay->dial(relay->context, listener);
		if (far >= 0 && fd_set_nonblocking(far) == 0)
			loop->connections[loop->count++] = (struct connection){
				.pump = pump_between(take_fd(&near), take_fd(&far)),
			};
	}
}

/* Returns whether the connection stays open. */
static bool advance_connection(const struct stream_relay *relay, struct connection *connection,
			       struct pollfd *watch)
{
	if (relay->greet && !connection->greeted && watch[PUMP_BACK].revents) {
		int result = relay->greet(relay->context, watch[PUMP_BACK].fd, &connection->heard);

		if (result < 0)
			return false;
		connection->greeted = result > 0;
		if (!connection->greeted)
			watch[PUMP_BACK].revents = 0;
	}
	pump_advance(&connection->pump, watch);
	return !pump_has_ended(&connection->pump);
}

/* Returns 1 to go on, 0 to stop, or -1. */
static int poll_once(struct loop *loop, int stop_fd, struct err *err)
{
	const struct stream_relay *relay = loop->relay;
	bool has_room = loop->count < STREAM_RELAY_CONNECTIONS_MAX && !loop->starved;
	size_t listener_count = has_room ? relay->listener_count : 0;
	struct pollfd watch[WATCHES_MAX];
	struct pollfd *listeners = watch + loop->count * PUMP_DIRECTIONS;
	struct pollfd *stop = listeners + listener_count;

	for (size_t i = 0; i < loop->count; i++)
		pump_watch(&loop->connections[i].pump, &watch[i * PUMP_DIRECTIONS]);
	for (size_t i = 0; i < listener_count; i++)
		listeners[i] = (struct pollfd){ .fd = relay->listeners[i], .events = POLLIN };
	*stop = (struct pollfd){ .fd = stop_fd, .events = POLLIN };
	if (poll(watch, stop + 1 - watch, loop->starved ? ACCEPT_RETRY_MS : -1) < 0)
		return errno == EINTR ? 1 : err_sys(err, "cannot wait for connections");
	if (stop->revents)
		return 0;
	/* Backwards, since the last connection moves into the slot of a closed one. */
	for (size_t i = loop->count; i-- > 0;)
		if (!advance_connection(relay, &loop->connections[i], &watch[i * PUMP_DIRECTIONS]))
			close_connection(loop, &loop->connections[i]);
	loop->starved = false;
	for (size_t i = 0; i < listener_count; i++)
		if (listeners[i].revents)
			accept_connections(loop, i);
	return 1;
}

int stream_relay_run(const struct stream_relay *relay, int stop_fd, struct err *err)
{
	AUTO(loop_free) struct loop loop = { .relay = relay };
	int result;

	while ((result = poll_once(&loop, stop_fd, err)) > 0)
		continue;
	return result;
}

void stream_relay_close(struct stream_relay *relay)
{
	while (relay->listener_count > 0)
		close(relay->listeners[--relay->listener_count]);
}
