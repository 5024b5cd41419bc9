#include "images/guest/network/gateway.h"

#include <arpa/nameser.h>
#include <limits.h>
#include <sys/resource.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "images/guest/layout.h"
#include "images/guest/network/connection.h"
#include "images/guest/network/dns.h"
#include "images/guest/network/flows.h"
#include "images/guest/network/interface.h"
#include "images/guest/network/network.h"
#include "images/guest/network/refusals.h"
#include "images/guest/system/vsock.h"

/* IANA has never assigned it, so no server of the user's is likely to want it. */
#define LISTENER_PORT 4
#define CONNECTIONS_MAX 16384
#define DESCRIPTORS_MAX (2 * CONNECTIONS_MAX + 16)
/* In one round, so that a flood of packets does not hold up open connections. */
#define PACKETS_MAX 64

_Static_assert(CONNECTIONS_MAX < FLOWS_MAX, "flows_add() needs a flow with no connection");

enum {
	WATCH_DEVICE,
	WATCH_LISTENER,
	WATCH_CONNECTIONS,
};

struct gateway {
	int device;
	int listener;
	struct names names;
	struct interface_ends v4, v6;
	struct flows flows;
	struct connection *connections[CONNECTIONS_MAX];
	size_t count;
	struct pollfd watch[WATCH_CONNECTIONS + CONNECTIONS_MAX * PUMP_DIRECTIONS];
	struct packet in, out;
};

/* A packet that cannot be written is lost, as on any network. */
static void emit(const struct gateway *gateway, const void *frame, size_t len)
{
	ssize_t ignored = write(gateway->device, frame, len);

	(void)ignored;
}

static void emit_packet(const struct gateway *gateway, const struct packet *packet)
{
	emit(gateway, &packet->frame, packet->len);
}

/* ends are those of the packet that is answered. */
static void emit_reset(struct gateway *gateway, const struct packet_ends *ends, uint32_t seq,
		       uint32_t ack)
{
	const struct packet_ends back = packet_ends_reversed(ends);

	packet_make_reset(&gateway->out, &back, seq, ack);
	emit_packet(gateway, &gateway->out);
}

static const struct interface_ends *link_for(const struct gateway *gateway,
					     const struct address *address)
{
	return address_is_ipv4(address) ? &gateway->v4 : &gateway->v6;
}

static void address_to_listener(struct gateway *gateway, const struct flow *flow)
{
	const struct interface_ends *link = link_for(gateway, &flow->ends.to.address);
	const struct packet_ends ends = {
		.from = { link->gateway, flows_port(&gateway->flows, flow) },
		.to = { link->guest, LISTENER_PORT },
	};

	packet_readdress(&gateway->in, &ends);
}

/* Returns a connection that is asking the host for server. */
static struct connection *ask_host(const struct gateway *gateway,
				   const struct socket_address *server, struct err *err)
{
	const struct address_text address = address_text(&server->address);
	const char *name = names_find(&gateway->names, &server->address);
	const struct endpoint to = endpoint_of(name ?: address.text, server->port);
	int host = -1;

	if (!name && names_in_range(&gateway->names, &server->address))
		err_set(err,
			"%s is in the range of made-up addresses, and no name has it; to reach a "
			"real server there, stop the task and resume it with another "
			"--address-range",
			address.text);
	else if (gateway->count == CONNECTIONS_MAX)
		err_set(err, "%d connections are open, which is the limit", CONNECTIONS_MAX);
	else
		host = vsock_connect(HOST_PORT_PROXY, err);
	return host < 0 ? NULL : connection_new(host, &to);
}

static void begin_connection(struct gateway *gateway, uint32_t seq)
{
	struct packet *syn = &gateway->in;
	struct err err;
	struct connection *connection = ask_host(gateway, &syn->ends.to, &err);

	if (!connection) {
		refusals_note("%s", err.text);
		emit_reset(gateway, &syn->ends, 0, seq + 1);
		return;
	}
	gateway->connections[gateway->count++] = connection;
	connection->flow = flows_add(&gateway->flows, &syn->ends, seq);
	connection->flow->connection = connection;
	address_to_listener(gateway, connection->flow);
	buf_append(&connection->syn, &syn->frame, syn->len);
}

static void take_from_client(struct gateway *gateway)
{
	const struct tcphdr *tcp = packet_tcp(&gateway->in);
	struct flow *flow = flows_find(&gateway->flows, &gateway->in.ends);
	struct connection *connection = flow ? flow->connection : NULL;
	uint32_t seq = ntohl(tcp->seq);

	if (tcp->syn && !tcp->ack && !(connection && flow->first_seq == seq)) {
		if (connection)
			connection->state = CONNECTION_OVER;
		begin_connection(gateway, seq);
	} else if (!flow) {
		if (!tcp->rst)
			emit_reset(gateway, &gateway->in.ends, ntohl(tcp->ack_seq), seq);
	} else if (!connection || connection->state != CONNECTION_ASKING) {
		/* A client that gave up while the host was asked resets the late handshake. */
		if (connection && connection->state == CONNECTION_ADMITTED && tcp->rst)
			connection->state = CONNECTION_OVER;
		address_to_listener(gateway, flow);
		emit_packet(gateway, &gateway->in);
	}
}

static void take_from_listener(struct gateway *gateway)
{
	const struct flow *flow = flows_at_port(&gateway->flows, gateway->in.ends.to.port);
	struct packet_ends back;

	if (!flow)
		return;
	back = packet_ends_reversed(&flow->ends);
	packet_readdress(&gateway->in, &back);
	emit_packet(gateway, &gateway->in);
}

/* Whichever name server it was meant for: containers often name a public one. */
static void take_query(struct gateway *gateway)
{
	const struct packet_ends back = packet_ends_reversed(&gateway->in.ends);
	AUTO(buf_free) struct buf reply = { 0 };
	char own_name[HOST_NAME_MAX + 1] = "";
	size_t len;
	const void *query = packet_udp_data(&gateway->in, &len);
	struct err err;

	gethostname(own_name, sizeof(own_name));
	if (dns_answer(&gateway->names, own_name, query, len, &reply, &err) < 0)
		refusals_note("%s", err.text);
	if (reply.len == 0)
		return;
	packet_make_udp(&gateway->out, &back, reply.data, reply.len);
	emit_packet(gateway, &gateway->out);
}

static void take_packet(struct gateway *gateway)
{
	const struct packet *packet = &gateway->in;
	const struct address *to = &packet->ends.to.address;

	if (packet->protocol == IPPROTO_TCP && packet->ends.from.port == LISTENER_PORT &&
	    address_equal(to, &link_for(gateway, to)->gateway)) {
		take_from_listener(gateway);
	} else if (packet->protocol == IPPROTO_TCP) {
		take_from_client(gateway);
	} else if (packet->protocol == IPPROTO_UDP && packet->ends.to.port == NS_DEFAULTPORT) {
		take_query(gateway);
	} else {
		packet_make_prohibited(&gateway->out, packet);
		emit_packet(gateway, &gateway->out);
	}
}

static int read_packets(struct gateway *gateway, struct err *err)
{
	for (int i = 0; i < PACKETS_MAX; i++) {
		ssize_t len = read(gateway->device, &gateway->in.frame, sizeof(gateway->in.frame));

		if (len < 0)
			return errno == EAGAIN ? 0 : err_sys(err, "cannot read " INTERFACE_NAME);
		gateway->in.len = len;
		if (packet_parse(&gateway->in))
			take_packet(gateway);
	}
	return 0;
}

static void accept_clients(struct gateway *gateway)
{
	for (;;) {
		struct sockaddr_in6 peer = { 0 };
		AUTO_FD int client =
			accept4(gateway->listener, (struct sockaddr *)&peer,
				&(socklen_t){ sizeof(peer) }, SOCK_CLOEXEC | SOCK_NONBLOCK);
		const struct flow *flow = flows_at_port(&gateway->flows, ntohs(peer.sin6_port));

		if (client < 0)
			return;
		if (flow && flow->connection && flow->connection->state == CONNECTION_ADMITTED)
			connection_open(flow->connection, take_fd(&client));
	}
}

/* Returns whether the connection goes on. */
static bool advance(struct gateway *gateway, struct connection *connection,
		    const struct pollfd *watch)
{
	connection_advance(connection, watch);
	if (connection->state == CONNECTION_ADMITTED && connection->syn.len > 0) {
		emit(gateway, connection->syn.data, connection->syn.len);
		buf_free(&connection->syn);
	} else if (connection->state == CONNECTION_REFUSED) {
		emit_reset(gateway, &connection->flow->ends, 0, connection->flow->first_seq + 1);
		return false;
	}
	return connection->state != CONNECTION_OVER;
}

static int poll_once(struct gateway *gateway, struct err *err)
{
	struct pollfd *watch = gateway->watch;
	struct pollfd *pairs = watch + WATCH_CONNECTIONS;
	size_t count = gateway->count;

	watch[WATCH_DEVICE] = (struct pollfd){ .fd = gateway->device, .events = POLLIN };
	watch[WATCH_LISTENER] = (struct pollfd){ .fd = gateway->listener, .events = POLLIN };
	for (size_t i = 0; i < count; i++)
		connection_watch(gateway->connections[i], &pairs[i * PUMP_DIRECTIONS]);
	if (poll(watch, WATCH_CONNECTIONS + count * PUMP_DIRECTIONS,
		 count > 0 ? CONNECTION_HANDSHAKE_MS : -1) < 0)
		return errno == EINTR ? 0 : err_sys(err, "cannot wait for packets");
	if (watch[WATCH_DEVICE].revents && read_packets(gateway, err) < 0)
		return -1;
	if (watch[WATCH_LISTENER].revents)
		accept_clients(gateway);
	/* Backwards, since the last connection moves into the place of a closed one. */
	for (size_t i = count; i-- > 0;) {
		struct connection *connection = gateway->connections[i];

		if (advance(gateway, connection, &pairs[i * PUMP_DIRECTIONS]))
			continue;
		connection->flow->connection = NULL;
		connection_free(connection);
		gateway->connections[i] = gateway->connections[--gateway->count];
	}
	return 0;
}

_Noreturn static void serve(int device, int listener, const struct names *names)
{
	struct gateway *gateway = xcalloc(1, sizeof(*gateway));
	struct err err;

	/* The request's connection and its lock must not live on in this process. */
	close_range(STDERR_FILENO + 1, device - 1, 0);
	close_range(device + 1, listener - 1, 0);
	close_range(listener + 1, ~0U, 0);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ DESCRIPTORS_MAX, DESCRIPTORS_MAX });
	gateway->device = device;
	gateway->listener = listener;
	gateway->names = *names;
	gateway->v4 = interface_ends_v4(names);
	gateway->v6 = interface_ends_v6();
	while (poll_once(gateway, &err) == 0)
		continue;
	refusals_note("the guest's network has ended: %s", err.text);
	_exit(say_failure(&err, 1));
}

static int start(struct name_range range, struct err *err)
{
	struct names names = names_new(range);
	const struct address name_server = names_address_at(&names, NAMES_GATEWAY);
	AUTO_FD int device = interface_create(&names, err);
	AUTO_FD int listener = device < 0 ? -1 : interface_listen(LISTENER_PORT, err);
	pid_t pid;

	if (listener < 0)
		return -1;
	pid = fork();
	if (pid == 0)
		serve(device, listener, &names);
	if (pid < 0)
		return err_sys(err, "cannot start the gateway");
	return network_set_name_server(NETWORK_DIR, "/etc", address_text(&name_server).text, err);
}

int gateway_start(const char *range_text, struct err *err)
{
	struct name_range range;

	/* Not if_nametoindex(): for a name that it lacks, the kernel runs modprobe twice. */
	if (file_exists("/sys/class/net/" INTERFACE_NAME))
		return 0;
	if (name_range_parse(range_text ?: NAME_RANGE_DEFAULT, &range, err) < 0)
		return -1;
	/* A task whose disk has lost the kernel's modules should still resume. */
	if (start(range, err) < 0) {
		say("warning: the guest has no network: %s", err->text);
		refusals_note("the guest has no network: %s", err->text);
	}
	return 0;
}
