/* One TCP connection out of the guest: asks the host's proxy for a tunnel, then copies bytes. */
#pragma once

#include "common/net/endpoint.h"
#include "common/os/pump.h"

/* How long a client has to finish its handshake, once the host has answered. */
#define CONNECTION_HANDSHAKE_MS 60000

enum connection_state {
	CONNECTION_ASKING,   /* the host has not answered yet */
	CONNECTION_REFUSED,  /* the client is to get a reset */
	CONNECTION_ADMITTED, /* the client may finish its handshake */
	CONNECTION_OPEN,
	CONNECTION_OVER,
};

struct connection {
	enum connection_state state;
	int host;
	int client; /* -1 until it is open */
	uint16_t port;
	struct buf heard; /* from the host, before the client can take it */
	int64_t deadline; /* of the handshake */
	struct pump pump;

	/* The gateway's */
	struct flow *flow;
	struct buf syn;
};

/* host is a new stream to the proxy, and is the connection's to close. */
struct connection *connection_new(int host, const struct endpoint *to);
void connection_free(struct connection *connection);

/* Gives an admitted connection its client's socket, which must not block. */
void connection_open(struct connection *connection, int client);

/* For the caller's poll() loop: connection_watch() before it, and connection_advance() after. */
void connection_watch(const struct connection *connection, struct pollfd watch[PUMP_DIRECTIONS]);
void connection_advance(struct connection *connection, const struct pollfd watch[PUMP_DIRECTIONS]);
