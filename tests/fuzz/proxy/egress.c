/* Only an allowed host passes, and the next hop reads just the request that was judged. */
#include "bridge/egress/client_hello.h"
#include "bridge/egress/policy.h"
#include "bridge/egress/request.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/proxy/parts.h"

static const struct policy *the_policy(void)
{
	static struct policy policy;
	AUTO(msg_free) struct msg msg = { 0 };

	if (policy.task)
		return &policy;
	msg_add_list(&msg, "rule",
		     ARGV("+a.test", "+*.b.test:8080", "-no.b.test", "+192.0.2.1:22", "+@apt"));
	msg_add(&msg, "member", "@apt c.test:81");
	msg_add(&msg, "http_proxy", "http://user:password@proxy.test:3128");
	msg_add(&msg, "no_proxy", ".b.test,192.0.2.0/24");
	policy_load(&policy, &msg);
	return &policy;
}

/* The same rules, spelt out. */
static bool is_allowed(const struct endpoint *to)
{
	if (str_ends_with(to->host, ".b.test"))
		return to->port == 8080 && !str_eq(to->host, "no.b.test");
	return (str_eq(to->host, "a.test") && (to->port == 80 || to->port == 443)) ||
	       (str_eq(to->host, "192.0.2.1") && to->port == 22) ||
	       (str_eq(to->host, "c.test") && to->port == 81);
}

static void check_spelling(const struct endpoint *endpoint)
{
	struct endpoint again;
	struct err err;

	require(strspn(endpoint->host, "abcdefghijklmnopqrstuvwxyz0123456789-_.:") ==
		strlen(endpoint->host));
	require(endpoint_parse(endpoint_text(endpoint).text, &again, &err) == 0);
	require(endpoint_equal(endpoint, &again));
}

/* text must be one message, to its last byte. */
static void read_whole(struct http_message *message, struct buf *text, struct buf *body)
{
	struct err err;

	require(http_read_head(message, text, &err) == 1);
	message->unchunk = true;
	require(http_copy_body(message, text, body, &err) == 1 && text->len == 0);
}

static void check_refusal(const struct refusal *refusal)
{
	AUTO(http_free) struct http_message response = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(buf_free) struct buf body = { 0 };

	require(fuzz_is_printable(refusal->why.text, ""));
	refusal_render(refusal, "task", &text);
	http_reset(&response, HTTP_RESPONSE);
	read_whole(&response, &text, &body);
}

static void check_address(const struct endpoint *to)
{
	struct refusal refusal = { 0 };
	struct resolved_address candidate;

	/* As if an allowed name had resolved to it. */
	struct endpoint named = endpoint_of("a.test", PORT_HTTPS);

	if (!address_parse(to->host, &candidate.address))
		return;
	candidate.restriction = address_restriction(&candidate.address, NULL, 0);
	if (policy_check_address(the_policy(), &named, &candidate, &refusal) < 0)
		check_refusal(&refusal);
	else
		require(!str_after(to->host, "127.") && !str_after(to->host, "10.") &&
			!str_after(to->host, "169.254.") && !str_after(to->host, "fe80:"));
}

/* As the worker does. A request that gives only a path is taken to be inside a tunnel. */
static int judge(const struct http_message *request, struct endpoint *to, struct refusal *refusal)
{
	*to = endpoint_of("a.test", PORT_HTTP);
	if (request_check_tunnelled(request, to, &refusal->why) == 0)
		return 0;
	if (request_destination(request, to, &refusal->why) < 0)
		return -1;
	check_spelling(to);
	check_address(to);
	require((policy_check(the_policy(), to, refusal) == 0) == is_allowed(to));
	if (!is_allowed(to))
		return -1;
	return request->parser.method == HTTP_CONNECT
		       ? 0
		       : request_check_host(request, to, &refusal->why);
}

static void check_passed_on(const struct http_message *request, const struct endpoint *to,
			    const struct buf *body)
{
	const char *url = policy_proxy(the_policy(), to, request->parser.method == HTTP_CONNECT);
	AUTO(http_free) struct http_message copy = { 0 };
	AUTO(host_proxy_free) struct host_proxy proxy = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(buf_free) struct buf content = { 0 };
	struct endpoint reached;
	struct err err;

	require(!url || host_proxy_parse(url, &proxy, &err) == 0);
	request_write(request, to, url ? &proxy : NULL, &text);
	buf_append(&text, body->data, body->len);
	http_reset(&copy, HTTP_REQUEST);
	/* The fields that we add may take it over our own limit. */
	if (request->headers.names.len + 4 > HTTP_HEADERS_MAX)
		return;
	read_whole(&copy, &text, &content);
	require(copy.parser.method == request->parser.method && copy.framing == request->framing);
	require(copy.framing == HTTP_BODY_CHUNKED || fuzz_same(body, &content));
	require(request_check_host(&copy, to, &err) == 0);
	require(headers_count(&copy.headers, "Proxy-Authorization") == (url != NULL));
	if (url || copy.parser.method == HTTP_CONNECT)
		require(request_destination(&copy, &reached, &err) == 0 &&
			endpoint_equal(&reached, to));
	else
		require(request_check_tunnelled(&copy, to, &err) == 0);
}

struct source {
	struct cursor rest;
	size_t piece_len;
	struct buf in;
};

static bool read_more(struct source *source)
{
	struct cursor piece = fuzz_bytes(&source->rest, source->piece_len);

	buf_append(&source->in, piece.at, piece.left);
	return piece.left > 0;
}

/* Returns false once the connection would end. */
static bool serve_request(struct source *source)
{
	AUTO(http_free) struct http_message request = { 0 };
	AUTO(buf_free) struct buf body = { 0 };
	struct refusal refusal = { .status = HTTP_STATUS_BAD_REQUEST };
	struct endpoint to;
	int status;

	http_reset(&request, HTTP_REQUEST);
	while ((status = http_read_head(&request, &source->in, &refusal.why)) == 0)
		if (!read_more(source))
			return false;
	if (status > 0 && judge(&request, &to, &refusal) == 0) {
		while ((status = http_copy_body(&request, &source->in, &body, &refusal.why)) == 0)
			if (!read_more(source))
				return false;
		if (status > 0) {
			check_passed_on(&request, &to, &body);
			return request.keeps_alive;
		}
	}
	check_refusal(&refusal);
	return false;
}

void fuzz_egress(struct cursor input, size_t piece_len)
{
	struct source source = { .rest = input, .piece_len = piece_len };

	while (serve_request(&source))
		continue;
	buf_free(&source.in);
}

/* The verdict must not depend on how much has arrived by the time it is given. */
void fuzz_hello(struct cursor input, size_t piece_len)
{
	struct endpoint name, early_name;
	enum hello_result result = client_hello_parse(input, &name);
	enum hello_result early = client_hello_parse(fuzz_bytes(&input, piece_len), &early_name);

	require(early == HELLO_INCOMPLETE || early == result);
	if (early == HELLO_PARSED)
		require(endpoint_equal(&name, &early_name));
	if (result == HELLO_PARSED && name.host[0])
		check_spelling(&name);
}
