#include "bridge/egress/request.h"

#include "common/base/str.h"
#include "common/net/url.h"

#define NOT_A_PROXY_REQUEST                                                                        \
	"this is a proxy: send an absolute http:// URL, or use CONNECT for https and all else"

/* The request has passed request_destination() or request_check_tunnelled(). */
static const char *path_of(const struct http_message *request)
{
	const char *target = buf_str(&request->target);
	struct err ignored;
	struct url url;

	return url_parse(target, &url, &ignored) == 0 ? url.path : target;
}

static int tunnel_destination(const struct http_message *request, struct endpoint *to,
			      struct err *err)
{
	if (endpoint_parse(buf_str(&request->target), to, err) < 0)
		return err_wrap(err, "bad destination");
	if (to->port == 0 || request->framing != HTTP_BODY_NONE)
		return err_set(err, "CONNECT takes HOST:PORT, and no body");
	return 0;
}

int request_destination(const struct http_message *request, struct endpoint *to, struct err *err)
{
	const char *target = buf_str(&request->target);
	struct url url;

	if (request->parser.method == HTTP_CONNECT)
		return tunnel_destination(request, to, err);
	if (target[0] == '/')
		return err_set(err, NOT_A_PROXY_REQUEST);
	if (url_parse(target, &url, err) < 0)
		return err_wrap(err, "bad destination");
	if (url.scheme != URL_HTTP)
		return err_set(err, NOT_A_PROXY_REQUEST);
	if (strchr(target, '\t'))
		return err_set(err, "the URL holds a tab");
	if (url.has_credentials)
		return err_set(err,
			       "the URL holds a user name: send an Authorization field instead");
	*to = url_endpoint(&url);
	return 0;
}

int request_check_host(const struct http_message *request, const struct endpoint *to,
		       struct err *err)
{
	const char *host = headers_get(&request->headers, "Host");
	size_t count = headers_count(&request->headers, "Host");
	struct endpoint named;

	if (count == 0 && http_is_1_0(request))
		return 0;
	if (count != 1 || endpoint_parse(host, &named, err) < 0 || !str_eq(named.host, to->host) ||
	    (named.port && named.port != to->port))
		return err_set(err, "the request must have one Host field, which names %s",
			       endpoint_text(to).text);
	return 0;
}

int request_check_tunnelled(const struct http_message *request, const struct endpoint *to,
			    struct err *err)
{
	const char *target = buf_str(&request->target);

	if (request->parser.method == HTTP_CONNECT || target[0] != '/' || strchr(target, '\t'))
		return err_set(err, "a request inside a tunnel must give only a path");
	return request_check_host(request, to, err);
}

static void write_first_lines(const struct http_message *request, const struct endpoint *to,
			      bool absolute, struct buf *out)
{
	struct endpoint site = endpoint_of(to->host, to->port == PORT_HTTP ? 0 : to->port);
	struct endpoint_text authority = endpoint_text(&site);
	const char *path = path_of(request);

	buf_printf(out, "%s ", request->method);
	if (absolute)
		buf_printf(out, "http://%s", authority.text);
	buf_printf(out, "%s%.*s HTTP/1.1\r\nHost: %s\r\n", path[0] == '/' ? "" : "/",
		   (int)strcspn(path, "#"), path, authority.text);
}

void request_write(const struct http_message *request, const struct endpoint *to,
		   const struct host_proxy *proxy, struct buf *out)
{
	if (request->parser.method == HTTP_CONNECT) {
		struct endpoint_text authority = endpoint_text(to);

		buf_printf(out, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", authority.text,
			   authority.text);
	} else {
		write_first_lines(request, to, proxy, out);
		http_write_headers(request, out);
	}
	if (proxy && proxy->credentials)
		buf_printf(out, "Proxy-Authorization: Basic %s\r\n", proxy->credentials);
	buf_puts(out, "\r\n");
}
