/* CONNECT: opens a tunnel, checks the server name in the guest's first bytes, then copies bytes. */
#include "bridge/egress/client_hello.h"
#include "bridge/egress/stream_private.h"
#include "common/base/str.h"
#include "common/net/tls_alert.h"

_Static_assert(CLIENT_HELLO_MAX <= PEER_BUFFER_MAX, "a whole ClientHello must fit in the buffer");

static const char access_denied[] = TLS_ALERT_ACCESS_DENIED;

#define ESTABLISHED "HTTP/1.1 200 Connection established\r\n\r\n"

static void establish(struct stream *stream)
{
	reports_connected(&stream->streams->reports, &stream->to, &stream->reached.address);
	buf_puts(&stream->guest.out, ESTABLISHED);
	stream->is_answering = true;
	stream_enter(stream, PHASE_GREETING);
}

void tunnel_begin(struct stream *stream)
{
	if (stream->is_unwrapped) {
		buf_puts(&stream->guest.out, ESTABLISHED);
		stream->is_tunnelled = true;
		stream_enter(stream, PHASE_REQUEST);
		return;
	}
	if (!stream_proxy(stream)) {
		establish(stream);
		return;
	}
	request_write(&stream->request, &stream->to, stream_proxy(stream), &stream->server.out);
	http_reset(&stream->response, HTTP_RESPONSE);
	stream->response.expects_no_body = true;
	stream_enter(stream, PHASE_PROXY);
}

bool tunnel_refuse_denied(struct stream *stream)
{
	struct refusal refusal = { 0 };

	refusal_set(&refusal, HTTP_STATUS_FORBIDDEN,
		    "the host's proxy gives no tunnel to %s, so only plain HTTP can pass",
		    endpoint_text(&stream->to).text);
	return stream_refuse(stream, &stream->to, &refusal);
}

/*
 * Many proxies give tunnels to port 443 alone, yet pass plain HTTP to any port. The guest asks for
 * a tunnel before it knows what its client will speak.
 */
static bool try_plain_http(struct stream *stream, unsigned status)
{
	stream->is_tunnel_denied =
		(status == HTTP_STATUS_FORBIDDEN || status == HTTP_STATUS_METHOD_NOT_ALLOWED) &&
		stream->to.port != PORT_HTTPS && dispatch_unwrapped(stream);
	return stream->is_tunnel_denied;
}

/* Of the proxy's answer only the status is passed on: the rest may quote our credentials. */
bool tunnel_step_proxy(struct stream *stream)
{
	struct refusal refusal = { 0 };
	int result = exchange_read_head(stream, &refusal);
	unsigned status = stream->response.parser.status_code;

	if (result == 0)
		return false;
	if (result > 0 && try_plain_http(stream, status))
		return true;
	if (result > 0 && (status < HTTP_STATUS_OK || status >= HTTP_STATUS_MULTIPLE_CHOICES))
		result = err_set(&refusal.why, "the host's proxy %s answered %u for %s",
				 endpoint_text(&stream->proxy.at).text, status,
				 endpoint_text(&stream->to).text);
	if (result < 0)
		return stream_fail(stream, &refusal);
	establish(stream);
	return true;
}

static bool copy(struct peer *from, struct peer *to)
{
	if (from->in.len > 0 && peer_has_room(to)) {
		buf_append(&to->out, from->in.data, from->in.len);
		buf_truncate(&from->in, 0);
		return true;
	}
	if (peer_is_drained(from) && !to->finishing) {
		to->finishing = true;
		return true;
	}
	return false;
}

/*
 * Sites share addresses on the web's ports, so there a client must say which it wants. Clients of
 * databases and queues often do not. A name in the guest's /etc/hosts comes as a tunnel to an
 * address, and passes if the name is allowed too.
 */
static int check_name(const struct stream *stream, const char *name, struct refusal *refusal)
{
	const struct endpoint *to = &stream->to;
	const struct endpoint named = endpoint_of(name, to->port);

	if (!*name && endpoint_is_web(to) && !endpoint_is_address(to))
		return err_set(&refusal->why, "TLS in the tunnel to %s gives no server name",
			       to->host);
	if (!*name || str_eq(name, to->host) ||
	    (endpoint_is_address(to) &&
	     policy_check(&stream->streams->policy, &named, refusal) == 0))
		return 0;
	return err_set(&refusal->why, "TLS in the tunnel to %s names another server, %s", to->host,
		       name);
}

static bool check_greeting(struct stream *stream, enum hello_result hello,
			   const struct endpoint *name)
{
	struct refusal refusal = { .status = HTTP_STATUS_FORBIDDEN };

	if (hello == HELLO_NOT_TLS && endpoint_is_web(&stream->to) &&
	    !endpoint_is_address(&stream->to)) {
		stream->is_tunnelled = true;
		stream_enter(stream, PHASE_REQUEST);
		return true;
	}
	if (hello == HELLO_MALFORMED)
		err_set(&refusal.why, "the TLS ClientHello is malformed, or longer than %d bytes",
			CLIENT_HELLO_MAX);
	if (hello == HELLO_MALFORMED ||
	    (hello == HELLO_PARSED && check_name(stream, name->host, &refusal) < 0)) {
		buf_append(&stream->guest.out, access_denied, sizeof(access_denied));
		return stream_refuse(stream, &stream->to, &refusal);
	}
	stream_enter(stream, PHASE_RELAY);
	return true;
}

bool tunnel_step_greeting(struct stream *stream)
{
	const struct buf *first = &stream->guest.in;
	struct endpoint name;
	enum hello_result hello = client_hello_parse(cursor_over(first->data, first->len), &name);

	if (hello != HELLO_INCOMPLETE)
		return check_greeting(stream, hello, &name);
	if (stream->guest.ended) {
		buf_truncate(&stream->guest.in, 0);
		stream_enter(stream, PHASE_RELAY);
		return true;
	}
	/* In some protocols the server speaks first. */
	return copy(&stream->server, &stream->guest);
}

bool tunnel_step_relay(struct stream *stream)
{
	bool sent = copy(&stream->guest, &stream->server);
	bool received = copy(&stream->server, &stream->guest);

	if (stream->guest.finished && stream->server.finished)
		stream_enter(stream, PHASE_OVER);
	return sent || received;
}
