/* Passes one allowed request on, and its response back. A pipelined request waits until then. */
#include "bridge/egress/stream_private.h"

static void expect_response(struct stream *stream)
{
	http_reset(&stream->response, HTTP_RESPONSE);
	stream->response.expects_no_body = stream->request.parser.method == HTTP_HEAD;
	stream->response.unchunk = http_is_1_0(&stream->request);
}

void exchange_begin(struct stream *stream)
{
	if (!stream->is_tunnelled || stream->is_unwrapped)
		reports_connected(&stream->streams->reports, &stream->to, &stream->reached.address);
	request_write(&stream->request, &stream->to, stream_proxy(stream), &stream->server.out);
	expect_response(stream);
	stream_enter(stream, PHASE_EXCHANGE);
}

/* A proxy's own error pages may quote our request, credentials and all. Squid marks those pages. */
static int check_proxy_answer(const struct http_message *response, const struct host_proxy *proxy,
			      struct err *err)
{
	unsigned status = response->parser.status_code;

	if (status == HTTP_STATUS_PROXY_AUTHENTICATION_REQUIRED)
		return err_set(err, "it answered 407: check the user and password in the host's "
				    "proxy settings");
	if (proxy->credentials && headers_get(&response->headers, "X-Squid-Error"))
		return err_set(err, "it answered %u", status);
	return 0;
}

int exchange_read_head(struct stream *stream, struct refusal *refusal)
{
	const struct host_proxy *proxy = stream_proxy(stream);
	int result = http_read_head(&stream->response, &stream->server.in, &refusal->why);

	refusal->status = HTTP_STATUS_BAD_GATEWAY;
	if (result == 0 && stream->server.ended)
		result = err_set(&refusal->why, "it closed the connection without an answer");
	if (result > 0 && proxy && check_proxy_answer(&stream->response, proxy, &refusal->why) < 0)
		result = -1;
	if (result < 0)
		return err_wrap(&refusal->why, "%s%s", proxy ? "the host's proxy " : "",
				endpoint_text(proxy ? &proxy->at : &stream->to).text);
	return result;
}

static bool pass_request(struct stream *stream)
{
	struct refusal refusal = { .status = HTTP_STATUS_BAD_REQUEST };
	struct peer *guest = &stream->guest;

	if (peer_is_drained(guest) && !stream->request.is_complete) {
		err_set(&refusal.why, "the request's body ended early");
		return stream_fail(stream, &refusal);
	}
	if (peer_is_drained(guest) && !stream->server.finishing) {
		stream->server.finishing = true;
		return true;
	}
	if (stream->request.is_complete || guest->in.len == 0 || !peer_has_room(&stream->server))
		return false;
	if (http_copy_body(&stream->request, &guest->in, &stream->server.out, &refusal.why) < 0)
		return stream_fail(stream, &refusal);
	return true;
}

static bool is_switching(const struct stream *stream)
{
	return stream->response.parser.status_code == HTTP_STATUS_SWITCHING_PROTOCOLS;
}

static bool is_interim(const struct stream *stream)
{
	return stream->response.parser.status_code < HTTP_STATUS_OK && !is_switching(stream);
}

static bool can_keep_alive(const struct stream *stream)
{
	return stream->request.keeps_alive && stream->request.is_complete &&
	       !http_is_1_0(&stream->request) &&
	       stream->response.framing != HTTP_BODY_UNTIL_CLOSE &&
	       (stream->response.keeps_alive || !stream->is_tunnelled);
}

static void write_response_head(struct stream *stream)
{
	const struct http_message *response = &stream->response;
	struct buf *out = &stream->guest.out;

	if (is_interim(stream) && http_is_1_0(&stream->request))
		return;
	buf_printf(out, "HTTP/1.1 %03u %s\r\n", response->parser.status_code,
		   buf_str(&response->target));
	http_write_headers(response, out);
	stream->is_answering = !is_interim(stream);
	if (stream->is_answering && !is_switching(stream)) {
		stream->request.keeps_alive = can_keep_alive(stream);
		if (!stream->request.keeps_alive)
			buf_puts(out, "Connection: close\r\n");
	}
	buf_puts(out, "\r\n");
}

static bool pass_response_head(struct stream *stream)
{
	struct refusal refusal = { 0 };
	int result = exchange_read_head(stream, &refusal);

	if (result == 0)
		return false;
	/* The server closed its idle connection as we reused it. We close too, so the client
	 * retries. */
	if (result < 0 && stream->is_reused && stream->response.head_len == 0 &&
	    stream->server.ended) {
		stream_enter(stream, PHASE_CLOSING);
		return true;
	}
	if (result > 0 && is_switching(stream) &&
	    !(stream->request.parser.upgrade && stream->request.is_complete &&
	      stream->response.parser.upgrade))
		result = err_set(&refusal.why, "the server switched protocols unasked");
	if (result < 0)
		return stream_fail(stream, &refusal);
	write_response_head(stream);
	return true;
}

static void end_response(struct stream *stream)
{
	const struct peer *server = &stream->server;

	if (is_interim(stream)) {
		expect_response(stream);
	} else if (is_switching(stream)) {
		stream_enter(stream, PHASE_RELAY);
	} else if (stream->request.keeps_alive) {
		if (!stream->response.keeps_alive || server->out.len > 0 || server->finished)
			peer_close(&stream->server);
		stream->is_reused = true;
		stream_enter(stream, PHASE_REQUEST);
	} else {
		stream_enter(stream, PHASE_CLOSING);
	}
}

static bool pass_response(struct stream *stream)
{
	struct peer *server = &stream->server;
	struct err ignored;
	int result;

	if (!peer_has_room(&stream->guest) ||
	    (server->in.len == 0 && !server->ended && !stream->response.is_complete))
		return false;
	if (!stream->response.has_head)
		return pass_response_head(stream);
	result = http_copy_body(&stream->response, &server->in, &stream->guest.out, &ignored);
	/* A body that is cut short or garbled stays unfinished, which is how the guest can tell. */
	if (result > 0)
		end_response(stream);
	else if (result < 0 || server->ended)
		stream_enter(stream, PHASE_CLOSING);
	return true;
}

bool exchange_step(struct stream *stream)
{
	return pass_request(stream) || pass_response(stream);
}
