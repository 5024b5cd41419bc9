#include "bridge/egress/stream.h"

#include "bridge/egress/stream_private.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"

static const int timeouts_s[] = {
	[WAIT_REQUEST] = STREAM_REQUEST_TIMEOUT_S, [WAIT_PLAIN] = STREAM_PLAIN_TIMEOUT_S,
	[WAIT_CONNECT] = STREAM_CONNECT_TIMEOUT_S, [WAIT_RESPONSE] = STREAM_RESPONSE_TIMEOUT_S,
	[WAIT_LINGER] = STREAM_LINGER_TIMEOUT_S,
};

static void stream_free(struct stream *stream)
{
	LIST_REMOVE(stream, entry);
	stream->streams->count--;
	dial_free(stream->dial);
	peer_close(&stream->guest);
	peer_close(&stream->server);
	event_free(stream->timer);
	host_proxy_free(&stream->proxy);
	http_free(&stream->request);
	http_free(&stream->response);
	free(stream);
}

const struct host_proxy *stream_proxy(const struct stream *stream)
{
	bool is_addressed = !stream->is_tunnelled || stream->is_unwrapped;

	return stream->proxy.at.port && is_addressed ? &stream->proxy : NULL;
}

void stream_enter(struct stream *stream, enum phase phase)
{
	stream->phase = phase;
	if (phase == PHASE_REQUEST) {
		http_reset(&stream->request, HTTP_REQUEST);
		stream->is_answering = false;
	} else if (phase == PHASE_CLOSING) {
		dial_free(take_ptr(&stream->dial));
		peer_close(&stream->server);
		stream->guest.finishing = true;
	}
}

bool stream_fail(struct stream *stream, const struct refusal *refusal)
{
	if (!stream->is_answering)
		refusal_render(refusal, stream->streams->policy.task, &stream->guest.out);
	stream_enter(stream, PHASE_CLOSING);
	return true;
}

bool stream_refuse(struct stream *stream, const struct endpoint *to, const struct refusal *refusal)
{
	reports_refused(&stream->streams->reports, to, refusal);
	return stream_fail(stream, refusal);
}

/* Closing with bytes unread would reset the connection, and the guest might lose our answer. */
static bool step_closing(struct stream *stream)
{
	buf_truncate(&stream->guest.in, 0);
	if (stream->guest.finished && stream->guest.ended)
		stream_enter(stream, PHASE_OVER);
	return false;
}

static bool (*const steps[])(struct stream *stream) = {
	[PHASE_REQUEST] = dispatch_step_request, [PHASE_DIAL] = dispatch_step_dial,
	[PHASE_EXCHANGE] = exchange_step,        [PHASE_PROXY] = tunnel_step_proxy,
	[PHASE_GREETING] = tunnel_step_greeting, [PHASE_RELAY] = tunnel_step_relay,
	[PHASE_CLOSING] = step_closing,
};

/* What the stream is waiting for, which sets its timeout. A slow reader is never timed out. */
static enum wait wait_of(const struct stream *stream)
{
	switch (stream->phase) {
	case PHASE_REQUEST:
		if (stream->is_tunnel_denied)
			return WAIT_PLAIN;
		return stream->guest.out.len == 0 ? WAIT_REQUEST : WAIT_NONE;
	case PHASE_DIAL:
	case PHASE_PROXY:
		return WAIT_CONNECT;
	case PHASE_EXCHANGE:
		return stream->request.is_complete && !stream->is_answering &&
				       peer_has_room(&stream->guest)
			       ? WAIT_RESPONSE
			       : WAIT_NONE;
	case PHASE_GREETING:
		return stream->guest.in.len > 0 ? WAIT_REQUEST : WAIT_NONE;
	case PHASE_CLOSING:
		return stream->guest.finished ? WAIT_LINGER : WAIT_NONE;
	default:
		return WAIT_NONE;
	}
}

static void set_timer(struct stream *stream)
{
	enum wait wait = wait_of(stream);

	if (wait == stream->wait)
		return;
	stream->wait = wait;
	if (wait == WAIT_NONE)
		event_del(stream->timer);
	else
		event_add(stream->timer, &(struct timeval){ .tv_sec = timeouts_s[wait] });
}

void stream_advance(void *context)
{
	struct stream *stream = context;

	while (stream->phase != PHASE_OVER) {
		peer_flush(&stream->guest);
		peer_flush(&stream->server);
		set_timer(stream);
		if (stream->guest.broken)
			stream_enter(stream, PHASE_OVER);
		else if (!steps[stream->phase](stream))
			break;
	}
	if (stream->phase == PHASE_OVER) {
		stream_free(stream);
		return;
	}
	peer_watch(&stream->guest);
	peer_watch(&stream->server);
}

static void explain_timeout(const struct stream *stream, struct refusal *refusal)
{
	const struct host_proxy *proxy = stream_proxy(stream);
	int limit_s = timeouts_s[stream->wait];

	if (stream->wait == WAIT_REQUEST)
		refusal_set(refusal, HTTP_STATUS_REQUEST_TIMEOUT,
			    "the request's head did not arrive within %d s", limit_s);
	else
		refusal_set(refusal, HTTP_STATUS_GATEWAY_TIMEOUT, "%s%s %s within %d s",
			    proxy ? "the host's proxy " : "",
			    endpoint_text(proxy ? &proxy->at : &stream->to).text,
			    stream->dial && dial_is_resolving(stream->dial) ? "was not resolved"
									    : "did not answer",
			    limit_s);
}

static void on_timeout(int unused, short what, void *context)
{
	struct stream *stream = context;
	struct refusal refusal = { 0 };

	(void)unused;
	(void)what;
	if (stream->wait == WAIT_PLAIN) {
		tunnel_refuse_denied(stream);
	} else if (stream->phase == PHASE_CLOSING ||
		   (stream->phase == PHASE_REQUEST && stream->request.head_len == 0)) {
		stream_enter(stream, PHASE_OVER);
	} else {
		explain_timeout(stream, &refusal);
		stream_fail(stream, &refusal);
	}
	stream_advance(stream);
}

static void turn_away(const struct streams *streams, int sock)
{
	AUTO(buf_free) struct buf response = { 0 };
	struct refusal refusal = { 0 };

	refusal_set(&refusal, HTTP_STATUS_SERVICE_UNAVAILABLE,
		    "the task has %zu connections open, which is the limit: close some",
		    streams->max);
	refusal_render(&refusal, streams->policy.task, &response);
	send(sock, response.data, response.len, MSG_DONTWAIT | MSG_NOSIGNAL);
	close(sock);
}

void streams_add(struct streams *streams, int sock)
{
	struct stream *stream;

	if (streams->count >= streams->max) {
		turn_away(streams, sock);
		return;
	}
	stream = xcalloc(1, sizeof(*stream));
	stream->streams = streams;
	stream->timer = evtimer_new(streams->base, on_timeout, stream);
	if (!stream->timer)
		abort(); /* out of memory */
	peer_open(&stream->guest, streams->base, sock, stream_advance, stream);
	LIST_INSERT_HEAD(&streams->all, stream, entry);
	streams->count++;
	stream_enter(stream, PHASE_REQUEST);
	stream_advance(stream);
}

static int check_again(const struct stream *stream, struct refusal *refusal)
{
	const struct policy *policy = &stream->streams->policy;

	if (policy_check(policy, &stream->to, refusal) < 0)
		return -1;
	if (!peer_is_open(&stream->server) || stream->proxy.at.port)
		return 0;
	return policy_check_address(policy, &stream->to, &stream->reached, refusal);
}

static void recheck(struct stream *stream)
{
	struct refusal refusal = { 0 };

	if (stream->phase == PHASE_REQUEST && !stream->is_tunnelled) {
		/* Between requests. Without a connection to reuse, the next request is checked in
		 * full. */
		peer_close(&stream->server);
	} else if (stream->phase != PHASE_CLOSING && check_again(stream, &refusal) < 0) {
		stream_refuse(stream, &stream->to, &refusal);
		if (stream->is_answering)
			stream_enter(stream, PHASE_OVER);
		stream_advance(stream);
	}
}

void streams_recheck(struct streams *streams)
{
	for (struct stream *stream = LIST_FIRST(&streams->all), *next; stream; stream = next) {
		next = LIST_NEXT(stream, entry);
		recheck(stream);
	}
}

void streams_end_all(struct streams *streams)
{
	while (!LIST_EMPTY(&streams->all))
		stream_free(LIST_FIRST(&streams->all));
}
