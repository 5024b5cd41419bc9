#include "images/guest/network/connection.h"

#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/net/tls_alert.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "images/guest/network/refusals.h"

#define REPLY_HEAD_MAX 4096
#define HEAD_END "\r\n\r\n"

struct connection *connection_new(int host, const struct endpoint *to)
{
	struct connection *connection = xcalloc(1, sizeof(*connection));
	const struct endpoint_text authority = endpoint_text(to);

	*connection = (struct connection){ .host = host, .client = -1, .port = to->port };
	/* If this fails, the host has turned the stream away, and its reply says why. */
	dprintf(host, "CONNECT %s HTTP/1.1\r\nHost: %s" HEAD_END, authority.text, authority.text);
	fd_set_nonblocking(host);
	return connection;
}

void connection_free(struct connection *connection)
{
	close(connection->host);
	if (connection->client >= 0)
		close(connection->client);
	pump_free(&connection->pump);
	buf_free(&connection->heard);
	buf_free(&connection->syn);
	free(connection);
}

void connection_open(struct connection *connection, int client)
{
	connection->state = CONNECTION_OPEN;
	connection->client = client;
	connection->pump = pump_between(client, connection->host);
	connection->pump.flows[PUMP_BACK].held = connection->heard;
	connection->heard = (struct buf){ 0 };
}

/*
 * A web client is told in its own protocol, and stops. It would take a refused connection for a
 * passing fault: npm tries again for 70 s, and apt carries on with a warning.
 */
static enum connection_state refuse(struct connection *connection)
{
	static const char access_denied[] = TLS_ALERT_ACCESS_DENIED;

	if (connection->port == PORT_HTTPS) {
		buf_truncate(&connection->heard, 0);
		buf_append(&connection->heard, access_denied, sizeof(access_denied));
	}
	return connection->port == PORT_HTTP || connection->port == PORT_HTTPS ? CONNECTION_ADMITTED
									       : CONNECTION_REFUSED;
}

static enum connection_state read_reply(struct connection *connection)
{
	struct buf *heard = &connection->heard;
	ssize_t len = fd_read_some(connection->host, heard, REPLY_HEAD_MAX);
	bool may_go_on = (len > 0 || (len < 0 && errno == EAGAIN)) && heard->len < REPLY_HEAD_MAX;
	const char *reply = buf_str(heard);
	const char *end = strstr(reply, HEAD_END);

	if (!end)
		return may_go_on ? CONNECTION_ASKING : CONNECTION_REFUSED;
	connection->deadline = clock_deadline(CONNECTION_HANDSHAKE_MS);
	if (str_after(reply, "HTTP/1.1 200 ")) {
		buf_consume(heard, end + strlen(HEAD_END) - reply);
		return CONNECTION_ADMITTED;
	}
	refusals_note_reply(reply);
	return str_after(reply, "HTTP/1.1 403 ") ? refuse(connection) : CONNECTION_REFUSED;
}

void connection_watch(const struct connection *connection, struct pollfd watch[PUMP_DIRECTIONS])
{
	watch[PUMP_OUT] = watch[PUMP_BACK] = (struct pollfd){ .fd = -1 };
	if (connection->state == CONNECTION_ASKING)
		watch[PUMP_BACK] = (struct pollfd){ .fd = connection->host, .events = POLLIN };
	else if (connection->state == CONNECTION_OPEN)
		pump_watch(&connection->pump, watch);
}

void connection_advance(struct connection *connection, const struct pollfd watch[PUMP_DIRECTIONS])
{
	if (connection->state == CONNECTION_ASKING && watch[PUMP_BACK].revents) {
		connection->state = read_reply(connection);
	} else if (connection->state == CONNECTION_ADMITTED) {
		if (clock_left_ms(connection->deadline) == 0)
			connection->state = CONNECTION_OVER;
	} else if (connection->state == CONNECTION_OPEN) {
		pump_advance(&connection->pump, watch);
		if (pump_has_ended(&connection->pump))
			connection->state = CONNECTION_OVER;
	}
}
