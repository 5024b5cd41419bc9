#include "bridge/vsock/packet.h"

#include "common/wire/guest.h"

enum packet_verdict packet_parse(struct cursor header, size_t payload_len, struct packet *out)
{
	struct virtio_vsock_hdr wire;

	if (!cursor_copy(&header, &wire, sizeof(wire)) || le64toh(wire.src_cid) != GUEST_CID ||
	    le64toh(wire.dst_cid) != PACKET_HOST_CID)
		return PACKET_STRAY;
	*out = (struct packet){
		.ports = { .host = le32toh(wire.dst_port), .guest = le32toh(wire.src_port) },
		.op = le16toh(wire.op),
		.flags = le32toh(wire.flags),
		.len = le32toh(wire.len),
		.buf_alloc = le32toh(wire.buf_alloc),
		.fwd_cnt = le32toh(wire.fwd_cnt),
	};
	if (le16toh(wire.type) != VIRTIO_VSOCK_TYPE_STREAM || out->op < VIRTIO_VSOCK_OP_REQUEST ||
	    out->op > VIRTIO_VSOCK_OP_CREDIT_REQUEST)
		return PACKET_INVALID;
	if (out->len > (out->op == VIRTIO_VSOCK_OP_RW ? payload_len : 0))
		return PACKET_INVALID;
	return PACKET_VALID;
}

struct virtio_vsock_hdr packet_encode(const struct packet *packet)
{
	return (struct virtio_vsock_hdr){
		.src_cid = htole64(PACKET_HOST_CID),
		.dst_cid = htole64(GUEST_CID),
		.src_port = htole32(packet->ports.host),
		.dst_port = htole32(packet->ports.guest),
		.len = htole32(packet->len),
		.type = htole16(VIRTIO_VSOCK_TYPE_STREAM),
		.op = htole16(packet->op),
		.flags = htole32(packet->flags),
		.buf_alloc = htole32(packet->buf_alloc),
		.fwd_cnt = htole32(packet->fwd_cnt),
	};
}
