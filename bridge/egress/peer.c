#include "bridge/egress/peer.h"

#include <sys/socket.h>

#include "common/base/cleanup.h"

static void on_ready(int sock, short what, void *context)
{
	struct peer *peer = context;

	if (what & EV_READ) {
		size_t room = PEER_BUFFER_MAX - peer->in.len;
		ssize_t n = recv(sock, buf_reserve(&peer->in, room), room, MSG_DONTWAIT);

		peer->ended = n == 0 || (n < 0 && errno != EAGAIN);
		buf_commit(&peer->in, n > 0 ? n : 0);
	}
	peer->wake(peer->context);
}

void peer_open(struct peer *peer, struct event_base *base, int sock, void (*wake)(void *context),
	       void *context)
{
	*peer = (struct peer){
		.readable = event_new(base, sock, EV_READ | EV_PERSIST, on_ready, peer),
		.writable = event_new(base, sock, EV_WRITE | EV_PERSIST, on_ready, peer),
		.wake = wake,
		.context = context,
	};
	if (!peer->readable || !peer->writable)
		abort(); /* out of memory */
}

bool peer_is_open(const struct peer *peer)
{
	return peer->readable;
}

bool peer_has_room(const struct peer *peer)
{
	return peer->out.len < PEER_BUFFER_MAX;
}

bool peer_is_drained(const struct peer *peer)
{
	return peer->ended && peer->in.len == 0;
}

void peer_flush(struct peer *peer)
{
	if (!peer_is_open(peer))
		return;

	int sock = event_get_fd(peer->writable);

	if (peer->out.len > 0 && !peer->finished) {
		ssize_t n = send(sock, peer->out.data, peer->out.len, MSG_DONTWAIT | MSG_NOSIGNAL);

		if (n >= 0)
			buf_consume(&peer->out, n);
		else if (errno != EAGAIN)
			peer->finished = peer->broken = true;
	}
	if (peer->finished) {
		buf_free(&peer->out);
	} else if (peer->finishing && peer->out.len == 0) {
		shutdown(sock, SHUT_WR);
		peer->finished = true;
	}
}

static void watch_if(struct event *event, bool wanted)
{
	if (wanted)
		event_add(event, NULL);
	else
		event_del(event);
}

void peer_watch(struct peer *peer)
{
	if (!peer_is_open(peer))
		return;
	watch_if(peer->readable, !peer->ended && peer->in.len < PEER_BUFFER_MAX);
	watch_if(peer->writable, peer->out.len > 0);
}

void peer_close(struct peer *peer)
{
	if (peer_is_open(peer)) {
		AUTO_FD int sock = event_get_fd(peer->readable);

		event_free(peer->readable);
		event_free(peer->writable);
	}
	buf_free(&peer->in);
	buf_free(&peer->out);
	*peer = (struct peer){ 0 };
}
