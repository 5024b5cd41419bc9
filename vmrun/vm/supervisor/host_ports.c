#include "vmrun/vm/supervisor/host_ports.h"

#include <sys/queue.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/os/loopback.h"
#include "common/os/pump.h"
#include "common/os/rlimit.h"
#include "common/text/say.h"
#include "vmrun/state/store/events.h"
#include "vmrun/state/store/port_map.h"
#include "vmrun/vm/supervisor/role.h"
#include "vmrun/vm/supervisor/traffic_log.h"

/* A few more than the guest relays at once, so that an honest guest's clients wait instead. */
#define CONNECTIONS_MAX 512
/* For the supervisor's other work, which no flood of these connections may starve. */
#define SPARE_FDS 768
#define CONNECT_TIMEOUT_S 30

struct connection {
	struct supervisor *sup;
	struct port_map map;
	int stream;
	int server;
	int family; /* of server */
	struct pump pump;
	struct direction {
		struct connection *connection;
		struct event *event; /* the first also waits for connect() */
	} directions[PUMP_DIRECTIONS];
	LIST_ENTRY(connection) link;
};

struct host_ports {
	LIST_HEAD(, connection) all;
	int count;
};

static void hang_up(struct connection *connection)
{
	LIST_REMOVE(connection, link);
	connection->sup->host_ports->count--;
	for (int i = 0; i < PUMP_DIRECTIONS; i++)
		event_free(connection->directions[i].event);
	pump_free(&connection->pump);
	close_fd(&connection->stream);
	close_fd(&connection->server);
	free(connection);
}

/* Calls back once, when watch is ready or the time-out, which may be NULL, has passed. */
static void await(struct direction *direction, struct pollfd watch, event_callback_fn callback,
		  const struct timeval *timeout)
{
	event_assign(direction->event, direction->connection->sup->loop, watch.fd,
		     watch.events == POLLIN ? EV_READ : EV_WRITE, callback, direction);
	event_add(direction->event, timeout);
}

static void on_ready(evutil_socket_t fd, short what, void *context)
{
	struct direction *direction = context;
	struct connection *connection = direction->connection;
	size_t index = direction - connection->directions;
	struct pollfd watch[PUMP_DIRECTIONS] = { 0 };

	(void)fd;
	(void)what;
	watch[index].revents = POLLIN | POLLOUT;
	pump_advance(&connection->pump, watch);
	pump_watch(&connection->pump, watch);
	if (pump_has_ended(&connection->pump))
		hang_up(connection);
	else if (watch[index].fd >= 0)
		await(direction, watch[index], on_ready, NULL);
}

static void start_copying(struct connection *connection)
{
	struct pollfd watch[PUMP_DIRECTIONS];

	traffic_log_host_port(connection->sup, connection->map,
			      connection->family == AF_INET ? "127.0.0.1" : "::1", NULL);
	connection->pump = pump_between(connection->stream, connection->server);
	pump_watch(&connection->pump, watch);
	for (int i = 0; i < PUMP_DIRECTIONS; i++)
		await(&connection->directions[i], watch[i], on_ready, NULL);
}

static void refuse(struct connection *connection, const char *reason)
{
	traffic_log_host_port(connection->sup, connection->map, NULL, reason);
	hang_up(connection);
}

static void on_connected(evutil_socket_t server, short what, void *context);

static bool dial(struct connection *connection, int family)
{
	struct err ignored;

	close_fd(&connection->server);
	connection->family = family;
	connection->server = loopback_start_connecting(family, connection->map.host, &ignored);
	if (connection->server < 0)
		return false;
	await(&connection->directions[0], (struct pollfd){ connection->server, POLLOUT, 0 },
	      on_connected, &(struct timeval){ .tv_sec = CONNECT_TIMEOUT_S });
	return true;
}

/* A server on "localhost" may have taken either address. */
static void dial_next_address(struct connection *connection)
{
	if (connection->family == AF_UNSPEC && dial(connection, AF_INET))
		return;
	if (connection->family == AF_INET && dial(connection, AF_INET6))
		return;
	refuse(connection, "nothing on the host listens there");
}

static void on_connected(evutil_socket_t server, short what, void *context)
{
	struct connection *connection = ((struct direction *)context)->connection;
	socklen_t len = sizeof(int);
	int error;

	if (what & EV_TIMEOUT)
		refuse(connection, "the host's server takes no connections");
	else if (getsockopt(server, SOL_SOCKET, SO_ERROR, &error, &len) < 0 || error != 0)
		dial_next_address(connection);
	else
		start_copying(connection);
}

/* 0 if the user gave none. A VM with no task has no list, and a rescue's has no network. */
static uint16_t host_port_for(const struct supervisor *sup, uint64_t guest_port)
{
	if (!sup->proxy || guest_port > UINT16_MAX)
		return 0;
	return port_maps_find(&sup->task.host_ports, guest_port)
		       ?: port_maps_find(&sup->task.reverse_forwards, guest_port);
}

void host_ports_serve(struct supervisor *sup, uint64_t guest_port, int stream)
{
	const struct port_map map = { guest_port, host_port_for(sup, guest_port) };
	AUTO_FD int owned = stream;
	struct connection *connection;
	struct err ignored;

	if (map.host == 0 || fd_set_nonblocking(stream) < 0)
		return;
	if (sup->host_ports->count >=
	    rlimit_fit_connections(SPARE_FDS, 2, CONNECTIONS_MAX, &ignored)) {
		traffic_log_host_port(sup, map, NULL,
				      "too many connections to host ports are open");
		return;
	}
	connection = xcalloc(1, sizeof(*connection));
	*connection = (struct connection){
		.sup = sup,
		.map = map,
		.stream = take_fd(&owned),
		.server = -1,
		.family = AF_UNSPEC,
	};
	for (int i = 0; i < PUMP_DIRECTIONS; i++)
		connection->directions[i] =
			(struct direction){ connection, event_new(sup->loop, -1, 0, NULL, NULL) };
	LIST_INSERT_HEAD(&sup->host_ports->all, connection, link);
	sup->host_ports->count++;
	dial_next_address(connection);
}

/* The record has reverse forwards only for `vmrun show`, so a full disk holds up neither change. */
static void note_change(struct supervisor *sup, const char *event, struct port_map map)
{
	struct err err;

	events_log(&sup->event_log, event,
		   json_pack("{si si}", "port", map.host, "guest_port", map.guest));
	if (role_store(sup, &err) < 0)
		say("%s", err.text);
}

int host_ports_open(struct supervisor *sup, const struct msg *request, struct err *err)
{
	struct port_map map;

	if (port_map_parse(msg_get(request, "ports") ?: "", &map, err) < 0)
		return -1;
	if (!sup->command)
		return err_set(err, "task %s is still starting", sup->vm.name);
	if (host_port_for(sup, map.guest) != 0) {
		err_set(err, "port %u of task %s leads to the host's port %u already", map.guest,
			sup->vm.name, host_port_for(sup, map.guest));
		return err_hint(err, "Name another, as GUESTPORT:%u", map.host);
	}
	if (port_maps_set(&sup->task.reverse_forwards, map, err) < 0)
		return -1;
	note_change(sup, "forward", map);
	return map.guest;
}

void host_ports_close(struct supervisor *sup, uint16_t guest_port)
{
	const struct port_map map = { guest_port, host_port_for(sup, guest_port) };
	struct connection *next = LIST_FIRST(&sup->host_ports->all);

	/* The record is final by then, and no longer ours to write. */
	if (sup->phase == PHASE_ENDED)
		return;
	while (next) {
		struct connection *connection = next;

		next = LIST_NEXT(connection, link);
		if (connection->map.guest == guest_port)
			hang_up(connection);
	}
	port_maps_remove(&sup->task.reverse_forwards, guest_port);
	note_change(sup, "unforward", map);
}

void host_ports_init(struct supervisor *sup)
{
	sup->host_ports = xcalloc(1, sizeof(*sup->host_ports));
}
