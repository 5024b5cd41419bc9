/* CONNECT: opens a tunnel, checks the server name in the guest's first bytes, then copies bytes. */
#include "bridge/egress/client_hello.h"
#include "bridge/egress/stream_private.h"
#include "common/base/str.h"
#include "common/net/tls_alert.h"

_Static_assert(CLIENT_HELLO_MAX <= PEER_BUFFER_MAX, "a whole ClientHello must fit in the buffer");

static const char access_denied[] = TLS_ALERT_ACCESS_DENIED;

static void establish(struct stream *stream)
{
	reports_connected(&stream->streams->reports, &stream->to, &stream->reached.address);
	buf_puts(&stream->guest.out, "HTTP/1.1 200 Connection established\r\n\r\n");
	stream->is_answering = true;
	stream_enter(stream, PHASE_GREETING);
}

void tunnel_begin(struct stream *stream)
{
	if (!stream_proxy(stream)) {
		establish(stream);
		return;
	}
	request_write(&stream->request, &stream->to, stream_proxy(stream), &stream->server.out);
	http_reset(&stream->response, HTTP_RESPONSE);
	stream->response.expects_no_body = true;
	stream_enter(stream, PHASE_PROXY);
}

/* Of the proxy's answer only the status is passed on: the rest may quote our credentials. */
bool tunnel_step_proxy(struct stream *stream)
{
	struct refusal refusal = { 0 };
	int result = exchange_read_head(stream, &refusal);
	unsigned status = stream->response.parser.status_code;

	if (result == 0)
		return false;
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

static int check_name(const struct endpoint *name, const struct endpoint *to, struct err *err)
{
	if (!name->host[0] && !endpoint_is_address(to))
		return err_set(err, "TLS in the tunnel to %s gives no server name", to->host);
	if (name->host[0] && !str_eq(name->host, to->host))
		return err_set(err, "TLS in the tunnel to %s names another server, %s", to->host,
			       name->host);
	return 0;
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
	    (hello == HELLO_PARSED && check_name(name, &stream->to, &refusal.why) < 0)) {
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
