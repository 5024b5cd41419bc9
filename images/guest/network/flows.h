/*
 * The gateway's NAT table: it gives each TCP connection that leaves the guest a port of its own.
 * A flow outlasts its connection, whose last packets are still to pass. No I/O.
 */
#pragma once

#include "images/guest/network/packet.h"

#define FLOWS_MAX 32768
#define FLOWS_FIRST_PORT 1024

struct flow {
	struct packet_ends ends;       /* as the client sends them */
	uint32_t first_seq;            /* tells a repeated SYN from a new connection's */
	struct connection *connection; /* NULL once it has closed */
};

struct flows {
	struct flow items[FLOWS_MAX];
	size_t next;
	void *by_ends; /* a tsearch() tree */
};

/* Takes the place of the oldest flow that has no connection. The caller sees that there is one. */
struct flow *flows_add(struct flows *flows, const struct packet_ends *ends, uint32_t first_seq);

/* These return NULL if there is none. A flow is lost to both once a newer one has its ends. */
struct flow *flows_find(const struct flows *flows, const struct packet_ends *ends);
struct flow *flows_at_port(struct flows *flows, uint16_t port);

uint16_t flows_port(const struct flows *flows, const struct flow *flow);
