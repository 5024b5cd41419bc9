/*
 * One connection: packets on the guest's side, a Unix socket on the host's. Trusts no packet, and
 * never waits. What a stream owes the guest follows from its state, so no packets queue up in it.
 */
#pragma once

#include "bridge/vhost/device.h"
#include "bridge/vsock/packet.h"
#include "common/base/buf.h"

/* The credit that the guest gets, and so the most that a stream holds for a host that lags. */
#define STREAM_WINDOW ((uint32_t)256 << 10)

enum stream_state {
	STREAM_OFFERED,    /* the guest asked for it, and it has no socket yet */
	STREAM_ACCEPTED,   /* now it has, and the guest is owed a RESPONSE */
	STREAM_REQUESTING, /* the host asked for it, and the guest is owed a REQUEST */
	STREAM_REQUESTED,  /* the guest has yet to answer */
	STREAM_OPEN,
	STREAM_DETACHED, /* over for the guest; only the backlog may be left to deliver */
};

struct stream {
	enum stream_state state;
	struct ports ports;
	int sock;
	bool is_unconfirmed; /* the guest's connect() may not have returned yet */

	/* The VIRTIO_VSOCK_SHUTDOWN_* flags of each side, and those of the host that were sent */
	uint32_t guest_shutdown;
	uint32_t host_shutdown;
	uint32_t host_shutdown_told;

	/* To the host. Counts of bytes wrap around. */
	struct buf backlog;
	uint32_t received;
	uint32_t forwarded_told;
	bool is_credit_asked;

	/* To the guest */
	bool may_be_readable;
	bool awaits_credit; /* the socket has data that the guest had no room for */
	uint32_t sent;
	uint32_t guest_buf_alloc;
	uint32_t guest_forwarded;
};

/* A stream that the guest requests, which stream_accept() opens. Streams own their sockets. */
struct stream stream_from_guest(const struct packet *request);
void stream_accept(struct stream *stream, int sock);

struct stream stream_from_host(struct ports ports, int sock);

/* Takes a valid packet. Returns false if it ends the stream for the guest, or breaks the rules. */
bool stream_receive(struct stream *stream, const struct packet *packet,
		    struct vhost_buffers *payload);

/* Whether stream_produce() is worth calling. */
bool stream_has_output(const struct stream *stream);

/*
 * Makes the next packet for the guest, if one is due. Its payload goes in room, which is not empty.
 */
bool stream_produce(struct stream *stream, const struct vhost_buffers *room, struct packet *out);

/* Call these when the socket becomes readable, or writable while the stream has a backlog. */
void stream_on_readable(struct stream *stream);
void stream_on_writable(struct stream *stream);

/* Ends the guest's side, without telling the guest. */
void stream_detach(struct stream *stream);

/* Whether all that is left is to free it. */
bool stream_is_finished(const struct stream *stream);

void stream_free(struct stream *stream);
