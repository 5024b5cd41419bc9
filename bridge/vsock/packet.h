/* The header of a virtio-vsock packet, to and from the wire. Does no I/O, and trusts no sender. */
#pragma once

#include <linux/virtio_vsock.h>

#include "common/base/cursor.h"

#define PACKET_HOST_CID 2
#define PACKET_HEADER_LEN sizeof(struct virtio_vsock_hdr)
#define PACKET_PAYLOAD_MAX ((size_t)64 << 10)

/* What names a stream. */
struct ports {
	uint32_t host;
	uint32_t guest;
};

struct packet {
	struct ports ports;
	uint16_t op;
	uint32_t flags;
	uint32_t len;       /* of the payload */
	uint32_t buf_alloc; /* how much the sender will hold for this stream */
	uint32_t fwd_cnt;   /* how much it has passed on so far, modulo 2^32 */
};

enum packet_verdict {
	PACKET_VALID,
	PACKET_INVALID, /* only its ports and op may be used, to reset its stream */
	PACKET_STRAY,   /* not from the guest to the host, so there is nobody to answer */
};

/* Parses and checks a header that the guest sent, with payload_len bytes after it. */
enum packet_verdict packet_parse(struct cursor header, size_t payload_len, struct packet *out);

/* The header of a packet to the guest. */
struct virtio_vsock_hdr packet_encode(const struct packet *packet);
