/* Checks each of the guest's requests against the policy, and connects to its destination. */
#include "bridge/egress/stream_private.h"
#include "common/base/cleanup.h"

static void begin(struct stream *stream)
{
	if (stream->request.parser.method == HTTP_CONNECT)
		tunnel_begin(stream);
	else
		exchange_begin(stream);
}

/* The answer to TRACE is a copy of the request, with the proxy's credentials in it. */
static int check_method(const struct stream *stream, const struct host_proxy *proxy,
			struct refusal *refusal)
{
	if (proxy && proxy->credentials && stream->request.parser.method == HTTP_TRACE)
		return refusal_set(refusal, HTTP_STATUS_METHOD_NOT_ALLOWED,
				   "TRACE cannot pass through the host's proxy");
	return 0;
}

static int choose_proxy(const struct stream *stream, const struct endpoint *to,
			struct host_proxy *proxy, struct refusal *refusal)
{
	llhttp_method_t method = stream->request.parser.method;
	const char *url = policy_proxy(&stream->streams->policy, to, method == HTTP_CONNECT);

	refusal->status = HTTP_STATUS_BAD_GATEWAY;
	if (url && host_proxy_parse(url, proxy, &refusal->why) < 0)
		return -1;
	return check_method(stream, proxy, refusal);
}

static void dial(struct stream *stream)
{
	peer_close(&stream->server);
	stream->dial = dial_new(stream->streams->base,
				stream->proxy.at.port ? &stream->proxy.at : &stream->to,
				stream_advance, stream);
	stream_enter(stream, PHASE_DIAL);
}

static bool dispatch(struct stream *stream)
{
	bool is_tunnel = stream->request.parser.method == HTTP_CONNECT;
	struct refusal refusal = { .status = HTTP_STATUS_BAD_REQUEST };
	struct host_proxy proxy = { 0 };
	struct endpoint to;

	if (request_destination(&stream->request, &to, &refusal.why) < 0)
		return stream_fail(stream, &refusal);
	if (policy_check(&stream->streams->policy, &to, &refusal) < 0 ||
	    (!is_tunnel && request_check_host(&stream->request, &to, &refusal.why) < 0))
		return stream_refuse(stream, &to, &refusal);
	if (choose_proxy(stream, &to, &proxy, &refusal) < 0) {
		host_proxy_free(&proxy);
		return stream_fail(stream, &refusal);
	}
	stream->is_reused = peer_is_open(&stream->server) && !is_tunnel &&
			    endpoint_equal(&to, &stream->to) &&
			    endpoint_equal(&proxy.at, &stream->proxy.at);
	stream->to = to;
	host_proxy_free(&stream->proxy);
	stream->proxy = proxy;
	/* Company proxies and package caches give no tunnel to this port. */
	stream->is_unwrapped = is_tunnel && proxy.at.port && to.port == PORT_HTTP;
	if (stream->is_reused)
		begin(stream);
	else
		dial(stream);
	return true;
}

bool dispatch_unwrapped(struct stream *stream)
{
	const char *url = policy_proxy(&stream->streams->policy, &stream->to, false);
	struct host_proxy proxy = { 0 };
	struct err ignored;

	if (!url || host_proxy_parse(url, &proxy, &ignored) < 0) {
		host_proxy_free(&proxy);
		return false;
	}
	host_proxy_free(&stream->proxy);
	stream->proxy = proxy;
	stream->is_unwrapped = true;
	dial(stream);
	return true;
}

/* A request inside a tunnel reaches only that server, but its Host may name another site. */
static bool dispatch_tunnelled(struct stream *stream, int parsed, struct refusal *refusal)
{
	if (parsed < 0 && stream->is_tunnel_denied)
		return tunnel_refuse_denied(stream);
	stream->is_tunnel_denied = false;
	refusal->status = HTTP_STATUS_FORBIDDEN;
	if (parsed < 0)
		err_wrap(&refusal->why, "a tunnel to port %u carries only %s", stream->to.port,
			 stream->is_unwrapped ? "HTTP" : "TLS or HTTP");
	if (parsed < 0 || request_check_tunnelled(&stream->request, &stream->to, &refusal->why) < 0)
		return stream_refuse(stream, &stream->to, refusal);
	if (check_method(stream, stream_proxy(stream), refusal) < 0)
		return stream_fail(stream, refusal);
	exchange_begin(stream);
	return true;
}

bool dispatch_step_request(struct stream *stream)
{
	struct refusal refusal = { .status = HTTP_STATUS_BAD_REQUEST };
	int parsed = http_read_head(&stream->request, &stream->guest.in, &refusal.why);

	/* A server that has closed, or has sent bytes between requests, cannot be reused. */
	if (stream->server.ended || stream->server.in.len > 0)
		peer_close(&stream->server);
	if ((parsed == 0 && stream->guest.ended) ||
	    (stream->is_tunnelled && !peer_is_open(&stream->server))) {
		stream_enter(stream, PHASE_CLOSING);
		return true;
	}
	if (parsed == 0)
		return false;
	if (stream->is_tunnelled)
		return dispatch_tunnelled(stream, parsed, &refusal);
	return parsed < 0 ? stream_fail(stream, &refusal) : dispatch(stream);
}

bool dispatch_step_dial(struct stream *stream)
{
	const struct host_proxy *proxy = stream_proxy(stream);
	struct refusal refusal = { 0 };
	int sock = -1;
	int result = dial_step(stream->dial, proxy ? NULL : &stream->streams->policy, &sock,
			       &stream->reached, &refusal);

	if (result == 0)
		return false;
	if (result < 0 && proxy)
		err_wrap(&refusal.why, "the host's proxy");
	if (result < 0 && refusal.status == HTTP_STATUS_FORBIDDEN)
		return stream_refuse(stream, &stream->to, &refusal);
	if (result < 0)
		return stream_fail(stream, &refusal);
	dial_free(take_ptr(&stream->dial));
	peer_open(&stream->server, stream->streams->base, sock, stream_advance, stream);
	begin(stream);
	return true;
}
