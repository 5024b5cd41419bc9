/*
 * The vsock worker. The input is a run of steps by the guest and by the host. Each stream carries
 * a pattern of its own, which must arrive in order, on that stream only, and within its credit.
 */
#include <sys/socket.h>

#include "bridge/vsock/protocol.h"
#include "bridge/vsock/stream.h"
#include "bridge/vsock/worker.h"
#include "common/wire/channel.h"
#include "common/wire/guest.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/vsock/device.h"

/* A slot's number is its port in the guest. The guest opens the first half, the host the rest. */
#define SLOTS 4
#define STREAMS_MAX 16
#define STEPS_MAX 64
#define PATTERN_PERIOD 251
#define TRANSFER_MAX (2 * STREAM_WINDOW)

enum action {
	GUEST_SENDS,
	GUEST_POSTS,
	GUEST_RESETS,
	HOST_CONNECTS,
	HOST_WRITES,
	HOST_READS,
	HOST_SHUTS_DOWN,
	HOST_CLOSES,
	ACTION_COUNT,
};

/* What is odd about a packet. Any other value means nothing is. */
enum twist {
	TWIST_CID = 1,
	TWIST_SHORT_HEADER,
	TWIST_OTHER_PORTS,
	TWIST_TYPE,
	TWIST_SHORT_PAYLOAD,
};

struct step {
	uint8_t action;
	uint8_t slot;
	uint8_t op;
	uint8_t flags;
	uint8_t twist;
	uint8_t is_hurried; /* the next step comes before the worker's loop has run */
	uint8_t len;
	uint8_t len_shift;
	uint32_t buf_alloc;
	uint32_t unforwarded; /* of what the guest has received, or so it claims */
};

static struct slot {
	struct ports ports;
	uint32_t guest_sent, guest_received;
	uint32_t buf_alloc, fwd_cnt;

	int sock;
	uint32_t host_sent, host_received;
} slots[SLOTS];

static struct cursor steps;
static int supervisor;

static const char *pattern_at(const struct slot *slot, uint32_t position)
{
	static char pattern[TRANSFER_MAX + PATTERN_PERIOD];

	if (!pattern[1])
		for (size_t i = 0; i < sizeof(pattern); i++)
			pattern[i] = (char)(i % PATTERN_PERIOD);
	return pattern + (position + slot->ports.guest * (PATTERN_PERIOD / SLOTS)) % PATTERN_PERIOD;
}

static size_t len_of(const struct step *step)
{
	return MIN((size_t)step->len << step->len_shift % 16, TRANSFER_MAX);
}

static void guest_send(struct vhost_device *device, struct slot *slot, const struct step *step)
{
	bool is_twisted_away = step->twist >= TWIST_CID && step->twist <= TWIST_OTHER_PORTS;
	uint32_t other_port = step->twist == TWIST_OTHER_PORTS ? SLOTS + step->slot : 0;
	struct cursor payload = cursor_over(pattern_at(slot, slot->guest_sent), len_of(step));
	struct virtio_vsock_hdr header = {
		.src_cid = GUEST_CID + (step->twist == TWIST_CID),
		.dst_cid = PACKET_HOST_CID,
		.src_port = other_port ?: slot->ports.guest,
		.dst_port = other_port ?: slot->ports.host,
		.len = payload.left + (step->twist == TWIST_SHORT_PAYLOAD),
		.type = VIRTIO_VSOCK_TYPE_STREAM + (step->twist == TWIST_TYPE),
		.op = step->op,
		.flags = step->flags,
		.buf_alloc = step->buf_alloc,
		.fwd_cnt = slot->guest_received - step->unforwarded,
	};
	size_t header_len = sizeof(header);

	if (step->twist == TWIST_SHORT_HEADER) {
		header_len = step->len % sizeof(header);
		payload.left = 0;
	}
	if (!is_twisted_away) {
		slot->guest_sent += header.len;
		slot->buf_alloc = header.buf_alloc;
		slot->fwd_cnt = header.fwd_cnt;
	}
	device_send(device, cursor_over(&header, header_len), payload);
}

void guest_receive(struct cursor packet)
{
	struct virtio_vsock_hdr header;
	struct slot *slot;

	require(cursor_copy(&packet, &header, sizeof(header)) && header.len == packet.left);
	require(header.src_cid == PACKET_HOST_CID && header.dst_cid == GUEST_CID);
	require(header.len <= PACKET_PAYLOAD_MAX);
	require((header.op == VIRTIO_VSOCK_OP_RW) == (header.len > 0));
	if (header.dst_port >= SLOTS)
		return;
	slot = &slots[header.dst_port];
	if (header.op == VIRTIO_VSOCK_OP_REQUEST)
		slot->ports.host = header.src_port;
	if (header.src_port != slot->ports.host)
		return;
	if (header.op == VIRTIO_VSOCK_OP_REQUEST || header.op == VIRTIO_VSOCK_OP_RESPONSE)
		slot->guest_sent = slot->guest_received = 0;
	require(header.fwd_cnt <= slot->guest_sent);
	if (header.len == 0)
		return;
	require((uint64_t)(slot->guest_received - slot->fwd_cnt) + header.len <= slot->buf_alloc);
	require(memcmp(packet.at, pattern_at(slot, slot->guest_received), header.len) == 0);
	slot->guest_received += header.len;
}

static void host_adopt(struct slot *slot, int sock)
{
	close_fd(&slot->sock);
	slot->sock = sock;
	slot->host_sent = slot->host_received = 0;
}

static void host_accept_all(void)
{
	AUTO(msg_free) struct msg msg = { 0 };
	struct err err;
	char next;
	int sock;

	while (recv(supervisor, &next, 1, MSG_DONTWAIT | MSG_PEEK) > 0) {
		uint64_t port;

		require(channel_recv_fd(supervisor, &msg, &sock, 0, &err) == 0 && sock >= 0);
		port = msg_get_u64(&msg, "port", UINT64_MAX);
		require(msg.type == VSOCK_STREAM && port <= UINT32_MAX);
		if (port < SLOTS / 2)
			host_adopt(&slots[port], sock);
		else
			close(sock);
	}
}

static void host_connect(struct slot *slot)
{
	AUTO(msg_free) struct msg msg = { .type = VSOCK_STREAM };
	AUTO_FD int theirs = -1;
	struct err err;
	int ours;

	require(channel_pair(&ours, &theirs, &err) == 0);
	/* As small as can be, so that a few bytes make a backlog. */
	require(setsockopt(theirs, SOL_SOCKET, SO_SNDBUF, &(int){ 1 }, sizeof(int)) == 0);
	msg_add_u64(&msg, "port", slot->ports.guest);
	require(channel_send_fd(supervisor, &msg, theirs, &err) == 0);
	host_adopt(slot, ours);
}

static void host_write(struct slot *slot, size_t len)
{
	ssize_t n = send(slot->sock, pattern_at(slot, slot->host_sent), len,
			 MSG_DONTWAIT | MSG_NOSIGNAL);

	slot->host_sent += MAX(n, 0);
}

static ssize_t host_read(struct slot *slot, size_t len)
{
	static char data[TRANSFER_MAX];
	ssize_t n = recv(slot->sock, data, len, MSG_DONTWAIT);

	if (n > 0) {
		require(memcmp(data, pattern_at(slot, slot->host_received), n) == 0);
		slot->host_received += n;
	}
	return n;
}

static void take_step(struct vhost_device *device, const struct step *step)
{
	struct slot *slot = &slots[step->slot % SLOTS];

	switch (step->action % ACTION_COUNT) {
	case GUEST_SENDS:
		guest_send(device, slot, step);
		break;
	case GUEST_POSTS:
		device_post(device, step->op % 16, step->flags, len_of(step));
		break;
	case GUEST_RESETS:
		device_reset(device);
		break;
	case HOST_CONNECTS:
		host_connect(&slots[SLOTS / 2 + step->slot % (SLOTS / 2)]);
		break;
	case HOST_WRITES:
		host_write(slot, len_of(step));
		break;
	case HOST_READS:
		host_read(slot, len_of(step));
		break;
	case HOST_SHUTS_DOWN:
		shutdown(slot->sock, step->flags % (SHUT_RDWR + 1));
		break;
	default:
		close_fd(&slot->sock);
	}
}

void guest_run(struct vhost_device *device)
{
	struct step step;

	for (int i = 0; i < STEPS_MAX && cursor_copy(&steps, &step, sizeof(step)); i++) {
		take_step(device, &step);
		if (step.is_hurried & 1)
			continue;
		device_settle(device);
		host_accept_all();
	}
	device_settle(device);
	host_accept_all();
}

void fuzz_one(struct cursor input)
{
	AUTO_FD int link = -1;
	struct err err;

	steps = input;
	for (uint32_t i = 0; i < SLOTS; i++)
		slots[i] = (struct slot){ .ports = { i, i }, .sock = -1 };
	require(channel_pair(&supervisor, &link, &err) == 0);
	require(worker_run(-1, link, STREAMS_MAX, &err) == 0);
	close_fd(&supervisor);
	for (struct slot *slot = slots; slot < slots + SLOTS; slot++) {
		ssize_t n;

		/* The worker has closed its end, so nothing is left to wait for. */
		while ((n = host_read(slot, TRANSFER_MAX)) > 0)
			continue;
		require(n == 0 || errno != EAGAIN);
		close_fd(&slot->sock);
	}
}

static void seed_conversation(uint8_t slot, struct step opening, uint8_t first_op)
{
	const struct step conversation[] = {
		{ GUEST_POSTS, .op = 15, .flags = PACKET_HEADER_LEN, .len = 100 },
		opening,
		{ GUEST_SENDS, slot, first_op, .buf_alloc = 150 },
		{ GUEST_SENDS, slot, VIRTIO_VSOCK_OP_RW, .len = 10, .len_shift = 10,
		  .buf_alloc = 150 },
		{ HOST_WRITES, slot, .len = 200 },
		{ HOST_READS, slot, .len = 200, .len_shift = 6 },
		{ GUEST_SENDS, slot, VIRTIO_VSOCK_OP_CREDIT_REQUEST, .buf_alloc = 150 },
		{ HOST_SHUTS_DOWN, slot, .flags = SHUT_WR },
		{ GUEST_SENDS, slot, VIRTIO_VSOCK_OP_SHUTDOWN,
		  .flags = VIRTIO_VSOCK_SHUTDOWN_SEND },
	};

	fuzz_seed(conversation, sizeof(conversation));
}

void fuzz_make_seeds(void)
{
	seed_conversation(0, (struct step){ GUEST_SENDS, .op = VIRTIO_VSOCK_OP_REQUEST },
			  VIRTIO_VSOCK_OP_CREDIT_UPDATE);
	seed_conversation(SLOTS / 2, (struct step){ .action = HOST_CONNECTS },
			  VIRTIO_VSOCK_OP_RESPONSE);
}
