#include "vmrun/vm/supervisor/peer.h"

#include <event2/buffer.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/wire/channel.h"

#define READ_CHUNK (256 << 10)

struct peer {
	int fd;
	const struct peer_ops *ops;
	void *context;
	struct event *readable;
	struct event *writable;
	struct buf in;
	struct evbuffer *out;
	bool closed;
	bool delivering; /* then peer_free() only clears ops, and deliver() does the rest */
};

static void release(struct peer *peer)
{
	event_free(peer->readable);
	event_free(peer->writable);
	evbuffer_free(peer->out);
	buf_free(&peer->in);
	close_fd(&peer->fd);
	free(peer);
}

static void report_closed(struct peer *peer, const struct err *why)
{
	peer->closed = true;
	event_del(peer->readable);
	if (peer->ops->on_close)
		peer->ops->on_close(peer->context, why);
}

static void deliver(struct peer *peer)
{
	struct cursor in = cursor_over(peer->in.data, peer->in.len);
	AUTO(msg_free) struct msg msg = { 0 };
	struct err err;
	int found = 0;

	peer->delivering = true;
	while (peer->ops && (found = msg_parse(&in, &msg, &err)) > 0)
		peer->ops->on_message(peer->context, &msg);
	peer->delivering = false;

	buf_consume(&peer->in, peer->in.len - in.left);
	if (!peer->ops)
		release(peer);
	else if (found < 0)
		report_closed(peer, &err);
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
	struct peer *peer = context;
	ssize_t n = fd_read_some(fd, &peer->in, READ_CHUNK);
	struct err err;

	(void)what;
	if (n > 0) {
		deliver(peer);
	} else if (n == 0 || errno != EAGAIN) {
		err_format(&err, EPIPE, "the connection was closed");
		report_closed(peer, &err);
	}
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
	struct peer *peer = context;

	(void)what;
	/* Its last messages may be unread, so a failure is left for the reading side to report. */
	if (evbuffer_write(peer->out, fd) < 0 && errno != EAGAIN && errno != EINTR)
		evbuffer_drain(peer->out, peer_backlog(peer));
	if (peer_backlog(peer) > 0)
		return;
	event_del(peer->writable);
	if (peer->ops->on_drained)
		peer->ops->on_drained(peer->context);
}

struct peer *peer_new(struct event_base *loop, int fd, const struct peer_ops *ops, void *context)
{
	struct peer *peer = xcalloc(1, sizeof(*peer));

	fd_set_nonblocking(fd);
	*peer = (struct peer){
		.fd = fd,
		.ops = ops,
		.context = context,
		.readable = event_new(loop, fd, EV_READ | EV_PERSIST, on_readable, peer),
		.writable = event_new(loop, fd, EV_WRITE | EV_PERSIST, on_writable, peer),
		.out = evbuffer_new(),
	};
	event_add(peer->readable, NULL);
	return peer;
}

void peer_send(struct peer *peer, const struct msg *msg)
{
	AUTO(buf_free) struct buf wire = { 0 };

	msg_encode(&wire, msg->type, msg->body.data, msg->body.len);
	evbuffer_add(peer->out, wire.data, wire.len);
	event_add(peer->writable, NULL);
}

int peer_send_fd(struct peer *peer, const struct msg *msg, int passed_fd, struct err *err)
{
	if (peer_backlog(peer) > 0)
		return err_set(err, "an earlier answer is still unread");
	return channel_send_fd(peer->fd, msg, passed_fd, err);
}

size_t peer_backlog(const struct peer *peer)
{
	return evbuffer_get_length(peer->out);
}

void peer_pause(struct peer *peer, bool paused)
{
	if (paused)
		event_del(peer->readable);
	else if (!peer->closed)
		event_add(peer->readable, NULL);
}

void peer_free(struct peer *peer)
{
	if (peer && peer->delivering)
		peer->ops = NULL;
	else if (peer)
		release(peer);
}
