#include "bridge/vsock/stream.h"

#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "common/base/cleanup.h"

#define NO_RECEIVING VIRTIO_VSOCK_SHUTDOWN_RCV
#define NO_SENDING VIRTIO_VSOCK_SHUTDOWN_SEND
#define CLOSED (NO_RECEIVING | NO_SENDING)

struct stream stream_from_guest(const struct packet *request)
{
	return (struct stream){
		.state = STREAM_OFFERED,
		.ports = request->ports,
		.sock = -1,
		.is_unconfirmed = true,
		.guest_buf_alloc = request->buf_alloc,
		.guest_forwarded = request->fwd_cnt,
	};
}

void stream_accept(struct stream *stream, int sock)
{
	stream->state = STREAM_ACCEPTED;
	stream->sock = sock;
}

struct stream stream_from_host(struct ports ports, int sock)
{
	return (struct stream){ .state = STREAM_REQUESTING, .ports = ports, .sock = sock };
}

/* Returns how many of the len bytes are dealt with: all of them, if the host reads no more. */
static size_t write_to_host(struct stream *stream, struct iovec *iov, size_t count, size_t len)
{
	struct msghdr message = { .msg_iov = iov, .msg_iovlen = count };
	ssize_t n = sendmsg(stream->sock, &message, MSG_DONTWAIT | MSG_NOSIGNAL);

	if (n >= 0)
		return n;
	if (errno == EAGAIN)
		return 0;
	stream->host_shutdown |= NO_RECEIVING;
	return len;
}

static void end_host_input_if_due(struct stream *stream)
{
	if ((stream->guest_shutdown & NO_SENDING) && stream->backlog.len == 0)
		shutdown(stream->sock, SHUT_WR);
}

/* Left unread, its output would block the host's writer, and turn its EOF into ECONNRESET. */
static void refuse_host_output(struct stream *stream)
{
	char discarded[16 << 10];

	shutdown(stream->sock, SHUT_RD);
	while (recv(stream->sock, discarded, sizeof(discarded), MSG_DONTWAIT) > 0)
		continue;
}

static void shut_down_guest(struct stream *stream, uint32_t flags)
{
	stream->guest_shutdown |= flags & CLOSED;
	if (flags & NO_RECEIVING)
		refuse_host_output(stream);
	end_host_input_if_due(stream);
}

void stream_detach(struct stream *stream)
{
	stream->state = STREAM_DETACHED;
	if (stream->sock >= 0)
		shut_down_guest(stream, CLOSED);
}

void stream_on_writable(struct stream *stream)
{
	struct iovec backlog = { stream->backlog.data, stream->backlog.len };

	buf_consume(&stream->backlog, write_to_host(stream, &backlog, 1, backlog.iov_len));
	if (stream->backlog.len == 0)
		buf_free(&stream->backlog);
	end_host_input_if_due(stream);
}

static bool receive_data(struct stream *stream, struct vhost_buffers *payload, size_t len)
{
	uint32_t credit = STREAM_WINDOW - (stream->received - stream->forwarded_told);

	if (len > credit || (stream->guest_shutdown & NO_SENDING))
		return false;
	stream->received += len;
	if (stream->backlog.len == 0) {
		struct iovec iov[VHOST_CHAIN_MAX];
		size_t count = vhost_buffers_peek(payload, len, iov);
		size_t written = write_to_host(stream, iov, count, len);

		vhost_buffers_skip(payload, written);
		len -= written;
	}
	if (len > 0) {
		vhost_buffers_read(payload, buf_reserve(&stream->backlog, len), len);
		buf_commit(&stream->backlog, len);
	}
	return true;
}

bool stream_receive(struct stream *stream, const struct packet *packet,
		    struct vhost_buffers *payload)
{
	stream->guest_buf_alloc = packet->buf_alloc;
	stream->guest_forwarded = packet->fwd_cnt;
	stream->is_unconfirmed = false;
	if (stream->state == STREAM_REQUESTED && packet->op == VIRTIO_VSOCK_OP_RESPONSE) {
		stream->state = STREAM_OPEN;
		return true;
	}
	if (stream->state != STREAM_OPEN)
		return false;
	switch (packet->op) {
	case VIRTIO_VSOCK_OP_RW:
		return receive_data(stream, payload, packet->len);
	case VIRTIO_VSOCK_OP_SHUTDOWN:
		shut_down_guest(stream, packet->flags);
		return stream->guest_shutdown != CLOSED;
	case VIRTIO_VSOCK_OP_CREDIT_REQUEST:
		stream->is_credit_asked = true;
		return true;
	default:
		return packet->op == VIRTIO_VSOCK_OP_CREDIT_UPDATE;
	}
}

/* A read gives the same EOF whether the host has closed or has only stopped sending. */
static void note_host_eof(struct stream *stream)
{
	struct pollfd watch = { .fd = stream->sock };

	stream->host_shutdown |= NO_SENDING;
	if (poll(&watch, 1, 0) > 0 && (watch.revents & POLLHUP))
		stream->host_shutdown |= NO_RECEIVING;
}

void stream_on_readable(struct stream *stream)
{
	stream->may_be_readable = true;
}

static uint32_t guest_credit(const struct stream *stream)
{
	uint32_t in_flight = stream->sent - stream->guest_forwarded;

	return in_flight < stream->guest_buf_alloc ? stream->guest_buf_alloc - in_flight : 0;
}

/* Returns how many bytes it put in room. */
static size_t read_from_host(struct stream *stream, const struct vhost_buffers *room)
{
	size_t len = MIN(guest_credit(stream), PACKET_PAYLOAD_MAX);
	struct iovec iov[VHOST_CHAIN_MAX];
	struct msghdr message = { .msg_iov = iov,
				  .msg_iovlen = vhost_buffers_peek(room, len, iov) };
	char next;
	/* The end of the stream needs no credit, so look for it even without. */
	ssize_t n = len > 0 ? recvmsg(stream->sock, &message, MSG_DONTWAIT)
			    : recv(stream->sock, &next, 1, MSG_DONTWAIT | MSG_PEEK);

	/* ECONNRESET only says that the host left input unread, and follows all that it wrote. */
	if (n == 0 || (n < 0 && errno != EAGAIN))
		note_host_eof(stream);
	stream->awaits_credit = n > 0 && len == 0;
	stream->may_be_readable = n > 0 && len > 0;
	return stream->may_be_readable ? n : 0;
}

static bool is_read_due(const struct stream *stream)
{
	return stream->may_be_readable || (stream->awaits_credit && guest_credit(stream) > 0);
}

static uint32_t forwarded(const struct stream *stream)
{
	return stream->received - stream->backlog.len;
}

static bool is_credit_due(const struct stream *stream)
{
	/* Linux may use no more of our window than the size of its own. */
	uint32_t window = MIN(STREAM_WINDOW, stream->guest_buf_alloc);

	return stream->is_credit_asked || forwarded(stream) - stream->forwarded_told > window / 4;
}

/*
 * If a stream opens and closes before Linux's connect() wakes up, that call waits out its timeout
 * and fails. So until the guest has spoken, or has data to keep the stream open, it gets only EOF.
 */
static uint32_t shutdown_due(const struct stream *stream)
{
	uint32_t allowed = stream->is_unconfirmed ? NO_SENDING : CLOSED;

	return stream->host_shutdown & allowed & ~stream->host_shutdown_told;
}

bool stream_has_output(const struct stream *stream)
{
	if (stream->state != STREAM_OPEN)
		return stream->state == STREAM_ACCEPTED || stream->state == STREAM_REQUESTING;
	return is_read_due(stream) || shutdown_due(stream) || is_credit_due(stream);
}

/* Returns the packet's op, or VIRTIO_VSOCK_OP_INVALID if there is nothing to say. */
static uint16_t produce_open(struct stream *stream, const struct vhost_buffers *room,
			     struct packet *out)
{
	if (is_read_due(stream))
		out->len = read_from_host(stream, room);
	if (out->len > 0) {
		stream->sent += out->len;
		stream->is_unconfirmed = false;
		return VIRTIO_VSOCK_OP_RW;
	}
	if (shutdown_due(stream)) {
		stream->host_shutdown_told |= shutdown_due(stream);
		out->flags = stream->host_shutdown_told;
		if (out->flags == CLOSED)
			stream_detach(stream);
		return VIRTIO_VSOCK_OP_SHUTDOWN;
	}
	return is_credit_due(stream) ? VIRTIO_VSOCK_OP_CREDIT_UPDATE : VIRTIO_VSOCK_OP_INVALID;
}

bool stream_produce(struct stream *stream, const struct vhost_buffers *room, struct packet *out)
{
	*out = (struct packet){ .ports = stream->ports, .buf_alloc = STREAM_WINDOW };
	if (stream->state == STREAM_REQUESTING) {
		out->op = VIRTIO_VSOCK_OP_REQUEST;
		stream->state = STREAM_REQUESTED;
	} else if (stream->state == STREAM_ACCEPTED) {
		out->op = VIRTIO_VSOCK_OP_RESPONSE;
		stream->state = STREAM_OPEN;
	} else if (stream->state == STREAM_OPEN) {
		out->op = produce_open(stream, room, out);
	}
	if (out->op == VIRTIO_VSOCK_OP_INVALID)
		return false;
	out->fwd_cnt = stream->forwarded_told = forwarded(stream);
	stream->is_credit_asked = false;
	return true;
}

bool stream_is_finished(const struct stream *stream)
{
	return stream->state == STREAM_DETACHED && stream->backlog.len == 0;
}

void stream_free(struct stream *stream)
{
	close_fd(&stream->sock);
	buf_free(&stream->backlog);
}
