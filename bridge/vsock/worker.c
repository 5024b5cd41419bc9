#include "bridge/vsock/worker.h"

#include "bridge/loop/link.h"
#include "bridge/vsock/protocol.h"
#include "bridge/vsock/table.h"
#include "common/wire/guest.h"

/* Named as the guest sees them. The device's third queue, for events, stays with QEMU. */
enum {
	QUEUE_RX,
	QUEUE_TX,
	QUEUE_COUNT,
};

struct worker {
	struct event_base *base;
	struct vhost_device *device;
	struct table table;
	struct event flush;

	struct link link;
	struct event link_writable;

	struct ports resets[WORKER_RESETS_MAX];
	size_t resets_queued;
	size_t resets_sent;
};

static void queue_reset(struct worker *worker, struct ports ports)
{
	if (worker->resets_queued - worker->resets_sent < WORKER_RESETS_MAX)
		worker->resets[worker->resets_queued++ % WORKER_RESETS_MAX] = ports;
}

/* Returns false if the packet's stream is over, or never was. */
static bool deliver(struct worker *worker, struct table_entry *entry, const struct packet *packet,
		    struct vhost_buffers *payload)
{
	if (!entry)
		return packet->op == VIRTIO_VSOCK_OP_REQUEST &&
		       table_add_from_guest(&worker->table, packet);
	if (!stream_receive(&entry->stream, packet, payload))
		return false;
	table_update(entry);
	return true;
}

static void receive_packet(struct worker *worker, struct vhost_buffers *buffers)
{
	char header[PACKET_HEADER_LEN];
	enum packet_verdict verdict;
	struct table_entry *entry;
	struct packet packet;

	if (!vhost_buffers_read(buffers, header, sizeof(header)))
		return;
	verdict = packet_parse(cursor_over(header, sizeof(header)), buffers->len, &packet);
	if (verdict == PACKET_STRAY)
		return;
	entry = table_find(&worker->table, packet.ports);
	if (verdict == PACKET_VALID && deliver(worker, entry, &packet, buffers))
		return;
	if (entry)
		table_detach(entry);
	if (packet.op != VIRTIO_VSOCK_OP_RST)
		queue_reset(worker, packet.ports);
}

static void receive_packets(struct worker *worker)
{
	struct vhost_chain chain;

	while (vhost_queue_pop(worker->device, QUEUE_TX, &chain)) {
		receive_packet(worker, &chain.readable);
		vhost_queue_push(worker->device, QUEUE_TX, &chain, 0);
	}
	vhost_queue_notify(worker->device, QUEUE_TX);
}

static bool has_output(const struct worker *worker)
{
	return worker->resets_sent != worker->resets_queued ||
	       !TAILQ_EMPTY(&worker->table.have_output);
}

/* Resets go first, or one could hit a new stream on the same ports. Streams then take turns. */
static bool produce_packet(struct worker *worker, const struct vhost_buffers *room,
			   struct packet *out)
{
	bool produced = false;

	if (worker->resets_sent != worker->resets_queued) {
		*out = (struct packet){
			.ports = worker->resets[worker->resets_sent++ % WORKER_RESETS_MAX],
			.op = VIRTIO_VSOCK_OP_RST,
		};
		return true;
	}
	while (!produced && !TAILQ_EMPTY(&worker->table.have_output)) {
		struct table_entry *entry = TAILQ_FIRST(&worker->table.have_output);

		produced = stream_produce(&entry->stream, room, out);
		table_end_turn(entry);
	}
	return produced;
}

static void send_packet(struct worker *worker, struct vhost_chain *chain)
{
	struct iovec header_iov[PACKET_HEADER_LEN];
	struct vhost_buffers header_room;
	struct virtio_vsock_hdr header;
	struct packet packet;

	if (!vhost_buffers_split(&chain->writable, PACKET_HEADER_LEN, header_iov, &header_room) ||
	    chain->writable.len == 0) {
		vhost_queue_push(worker->device, QUEUE_RX, chain, 0);
		return;
	}
	if (!produce_packet(worker, &chain->writable, &packet)) {
		vhost_queue_unpop(worker->device, QUEUE_RX);
		return;
	}
	header = packet_encode(&packet);
	vhost_buffers_write(&header_room, &header, sizeof(header));
	vhost_queue_push(worker->device, QUEUE_RX, chain, sizeof(header) + packet.len);
}

/* Runs once after a whole batch of events, so that they share one interrupt. */
static void on_flush(evutil_socket_t fd, short what, void *context)
{
	struct worker *worker = context;
	struct vhost_chain chain;

	(void)fd;
	(void)what;
	while (has_output(worker) && vhost_queue_pop(worker->device, QUEUE_RX, &chain))
		send_packet(worker, &chain);
	vhost_queue_notify(worker->device, QUEUE_RX);
	if (!TAILQ_EMPTY(&worker->table.need_socket))
		event_add(&worker->link_writable, NULL);
}

static void on_kick(void *context, unsigned queue)
{
	struct worker *worker = context;

	if (queue == QUEUE_TX)
		receive_packets(worker);
	event_active(&worker->flush, 0, 0);
}

static void on_reset(void *context)
{
	struct worker *worker = context;

	table_detach_all(&worker->table);
	worker->resets_sent = worker->resets_queued;
}

/* Gives the supervisor one end of a new stream. Returns the other, or -1. */
static int hand_over(int link, uint32_t port, struct err *err)
{
	AUTO(msg_free) struct msg msg = { .type = VSOCK_STREAM };
	AUTO_FD int ours = -1;
	AUTO_FD int theirs = -1;

	msg_add_u64(&msg, "port", port);
	if (channel_pair(&ours, &theirs, err) < 0 || channel_send_fd(link, &msg, theirs, err) < 0)
		return -1;
	return take_fd(&ours);
}

/* One stream each time that the link has room: a busy supervisor must not stall those now open. */
static void on_link_writable(evutil_socket_t link, short what, void *context)
{
	struct worker *worker = context;
	struct table_entry *entry = TAILQ_FIRST(&worker->table.need_socket);
	struct err unreported; /* the guest could fill the log; its connect() fails instead */
	int sock;

	(void)what;
	if (!entry)
		return;
	sock = hand_over(link, entry->stream.ports.host, &unreported);
	if (sock >= 0) {
		stream_accept(&entry->stream, sock);
		table_update(entry);
	} else {
		queue_reset(worker, entry->stream.ports);
		table_detach(entry);
	}
	event_active(&worker->flush, 0, 0);
}

static int take_stream(void *context, const struct msg *msg, int *sock, struct err *err)
{
	struct worker *worker = context;
	uint64_t port = msg_get_u64(msg, "port", UINT64_MAX);

	if (msg->type != VSOCK_STREAM || port > UINT32_MAX || *sock < 0)
		return err_set(err,
			       "the supervisor sent something other than a stream and its port");
	if (table_add_from_host(&worker->table, port, take_fd(sock)))
		event_active(&worker->flush, 0, 0);
	return 0;
}

static int serve(struct worker *worker, int listener, struct err *err)
{
	const struct virtio_vsock_config config = { .guest_cid = htole64(GUEST_CID) };
	const struct vhost_ops ops = {
		.queue_count = QUEUE_COUNT,
		.config = &config,
		.config_len = sizeof(config),
		.on_kick = on_kick,
		.on_reset = on_reset,
	};
	int status;

	if (link_listen(&worker->link, take_stream, worker, err) < 0)
		return -1;
	worker->device = vhost_device_new(worker->base, listener, &ops, worker);
	status = vhost_device_run(worker->device, err);
	vhost_device_free(worker->device);
	if (!worker->link.has_ended || worker->link.failure.code == EPIPE)
		return status;
	*err = worker->link.failure;
	return -1;
}

int worker_run(int listener, int link, size_t streams_max, struct err *err)
{
	struct worker worker = { 0 };
	/* Declared last, so that it goes first: freeing it touches the events that are pending. */
	AUTO(event_base_free_ptr) struct event_base *base = link_new_edge_base();
	int status;

	if (!base)
		return err_sys(err, "cannot create an event loop");
	worker.base = base;
	event_assign(&worker.flush, base, -1, 0, on_flush, &worker);
	link_init(&worker.link, base, link);
	event_assign(&worker.link_writable, base, link, EV_WRITE, on_link_writable, &worker);
	table_init(&worker.table, base, &worker.flush, streams_max);
	status = serve(&worker, listener, err);
	table_free(&worker.table);
	link_free(&worker.link);
	return status;
}
