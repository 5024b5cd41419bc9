/*
 * What the files that run a stream share. After every event, stream.c runs the step for the
 * stream's phase until the step can do no more. A step only moves bytes between buffers, and
 * returns whether it got further.
 */
#pragma once

#include "bridge/egress/dial.h"
#include "bridge/egress/peer.h"
#include "bridge/egress/request.h"
#include "bridge/egress/stream.h"

enum phase {
	PHASE_REQUEST,  /* reading a request's head */
	PHASE_DIAL,     /* connecting to the server, or to the host's proxy */
	PHASE_EXCHANGE, /* passing one request and its response on */
	PHASE_PROXY,    /* asking the host's proxy for a tunnel */
	PHASE_GREETING, /* in a tunnel, holding the guest's first bytes until they are checked */
	PHASE_RELAY,    /* copying bytes both ways */
	PHASE_CLOSING,  /* sending the guest what is left */
	PHASE_OVER,
};

enum wait {
	WAIT_NONE,
	WAIT_REQUEST,
	WAIT_PLAIN,
	WAIT_CONNECT,
	WAIT_RESPONSE,
	WAIT_LINGER
};

struct stream {
	LIST_ENTRY(stream) entry;
	struct streams *streams;
	enum phase phase;
	struct peer guest;
	struct peer server;
	enum wait wait;
	struct event *timer;

	struct endpoint to;      /* of the latest request that was allowed */
	struct host_proxy proxy; /* its port is 0 if we connect directly */
	struct dial *dial;
	struct resolved_address reached; /* the address that server is connected to */

	struct http_message request;
	struct http_message response;
	bool is_reused;    /* the server's connection has carried a request before */
	bool is_tunnelled; /* requests come inside a tunnel, so they can go nowhere else */
	bool is_unwrapped; /* the tunnel ends here, and the host's proxy gets its plain requests */
	bool is_tunnel_denied; /* by the host's proxy, and the guest has sent no request since */
	bool is_answering;     /* a response has begun, so no refusal can be sent */
};

/* stream.c */
void stream_advance(void *context);
void stream_enter(struct stream *stream, enum phase phase);
/* Tells the guest why, if it can still be told, and closes. Returns true, as a step would. */
bool stream_fail(struct stream *stream, const struct refusal *refusal);
/* Like stream_fail(), for what the policy forbids: the supervisor is told too. */
bool stream_refuse(struct stream *stream, const struct endpoint *to, const struct refusal *refusal);
/* The host's proxy if our requests are addressed to it; NULL if direct, or inside its tunnel. */
const struct host_proxy *stream_proxy(const struct stream *stream);

/* dispatch.c */
bool dispatch_step_request(struct stream *stream);
bool dispatch_step_dial(struct stream *stream);
/* Connects anew, to the host's proxy for plain HTTP. Returns false if there is none. */
bool dispatch_unwrapped(struct stream *stream);

/* exchange.c */
void exchange_begin(struct stream *stream);
bool exchange_step(struct stream *stream);
/* Returns 1 once the response's head is whole, 0 if more bytes are needed, or -1. */
int exchange_read_head(struct stream *stream, struct refusal *refusal);

/* tunnel.c */
void tunnel_begin(struct stream *stream);
/* Refuses a guest that needs the tunnel which the host's proxy has denied. */
bool tunnel_refuse_denied(struct stream *stream);
bool tunnel_step_proxy(struct stream *stream);
bool tunnel_step_greeting(struct stream *stream);
bool tunnel_step_relay(struct stream *stream);
