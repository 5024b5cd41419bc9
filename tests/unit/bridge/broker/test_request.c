#include "bridge/broker/request.h"
#include "bridge/broker/target.h"
#include "tests/unit/support/test.h"

static void passes_ordinary_targets(void **state)
{
	const char *const *target =
		ARGV("/", "/v1/messages?beta=true", "/models/big@2024:predict", "/@scope%2fname",
		     "/.well-known/a..b/..c", "/a//b", "/caf%C3%A9", "/100%25", "/a?up=../../%00");

	(void)state;
	for (; *target; target++)
		assert_ok(target_check(*target, &test_err));
}

static void refuses_targets_that_could_lead_elsewhere(void **state)
{
	static const struct {
		const char *target, *why;
	} cases[] = {
		{ "", "starts with '/'" },
		{ "*", "starts with '/'" },
		{ "https://other.test/", "not a URL" },
		{ "@other.test/", "starts with '/'" },
		{ ".other.test/", "starts with '/'" },
		{ "//other.test/", "two slashes" },
		{ "/\\other.test/", "two slashes" },
		{ "/%2fother.test/", "two slashes" },
		{ "/..", "segment" },
		{ "/a/./b", "segment" },
		{ "/a/..?q", "segment" },
		{ "/%2e%2E/a", "segment" },
		{ "/a%2f..%2fb", "segment" },
		{ "/a%5c..%5cb", "segment" },
		{ "/%252e%252e/", "segment" },
		{ "/%%32%65./", "segment" },
		{ "/..;x/a", "segment" },
		{ "/..%20/a", "segment" },
		{ "/%u002e%u002e/", "%u" },
		{ "/..%00/a", "control character" },
		{ "/%c0%ae%c0%ae/", "invalid UTF-8" },
		{ "/%252525252e", "more than 4 times" },
		{ "/a#b", "0x23" },
		{ "/a?b\tc", "0x09" },
		{ "/\xc3\xa9", "0xc3" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_fails(target_check(cases[i].target, &test_err), cases[i].why);
}

static bool add(struct headers *headers, const char *name, const char *value, size_t len)
{
	return headers_add(headers, cursor_over(name, strlen(name)), cursor_over(value, len));
}

static void keeps_some_headers_from_the_upstream(void **state)
{
	AUTO(request_free) struct request request = { 0 };
	struct headers *headers = &request.http.headers;
	const char *const *kept = ARGV("X-API-KEY", "x_api_key", "Host", "Proxy-Authorization",
				       "TE", "Upgrade", "Content-Length", "Accept-Encoding",
				       "X-Hop", "X-Forwarded-Host", "X-Original-URL");
	const char *const *passed = ARGV("Accept", "X-Api-Key-Id", "X-Api", "Test", "Content-Type");

	(void)state;
	assert_true(add(headers, "Connection", " close,x-hop ", 13));
	assert_string_equal(headers_get(headers, "connection"), "close,x-hop");
	for (; *kept; kept++)
		assert_false(request_passes_header(&request, *kept, "x-api-key"));
	for (; *passed; passed++)
		assert_true(request_passes_header(&request, *passed, "x-api-key"));
	assert_false(add(headers, "a b", "c", 1));
	assert_false(add(headers, "a", "b\rc", 3));
	assert_false(add(headers, "a", "b\0c", 3));
}

static void reads_a_request_byte_by_byte(void **state)
{
	const char *text = "POST /a?b HTTP/1.1\r\nEmpty:\r\nConnection: upgrade\r\nUpgrade: h2c\r\n"
			   "Transfer-Encoding: chunked\r\n\r\n"
			   "2\r\nhe\r\n3;x=y\r\nllo\r\n0\r\nLate: 1\r\n\r\nGET";
	AUTO(request_free) struct request request;
	AUTO(buf_free) struct buf in = { 0 };

	(void)state;
	request_init(&request);
	for (; *text; text++) {
		buf_append(&in, text, 1);
		assert_ok(request_feed(&request, &in, &test_err));
	}
	assert_true(request.http.is_complete && request.http.keeps_alive);
	assert_string_equal(request.http.method, "POST");
	assert_string_equal(request.http.target.data, "/a?b");
	assert_string_equal(headers_get(&request.http.headers, "empty"), "");
	assert_int_equal(request.http.headers.names.len, 4);
	assert_string_equal(request.body.data, "hello");
	assert_string_equal(in.data, "GET");
}

static int refusal_of(const char *text)
{
	AUTO(request_free) struct request request;
	AUTO(buf_free) struct buf in = { 0 };

	request_init(&request);
	buf_puts(&in, text);
	assert_int_equal(request_feed(&request, &in, &test_err), -1);
	return request.http.error_status;
}

static void refuses_what_may_not_go_on(void **state)
{
	static const struct {
		const char *text;
		int status;
	} cases[] = {
		{ "CONNECT other.test:443 HTTP/1.1\r\n\r\n", 405 },
		{ "TRACE / HTTP/1.1\r\n\r\n", 405 },
		{ "GET / HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: WebSocket\r\n\r\n", 501 },
		{ "GET / HTTP/1.0\r\n\r\n", 505 },
		{ "GET http://other.test/ HTTP/1.1\r\n\r\n", 400 },
		{ "GET / HTTP/1.1\r\nHost : other.test\r\n\r\n", 400 },
		{ "PUT / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
		  400 },
		{ "PUT / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n", 400 },
		{ "PUT / HTTP/1.1\r\nContent-Length: 9223372036854775808\r\n\r\n", 400 },
		{ "PUT / HTTP/1.1\r\nTransfer-Encoding: gzip, chunked\r\n\r\n", 501 },
		{ "HEAD / HTTP/1.1\r\nContent-Length: 1\r\n\r\n", 400 },
		{ "\x16\x03\x01", 400 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_int_equal(refusal_of(cases[i].text), cases[i].status);
}

static void limits_the_head(void **state)
{
	AUTO_FREE char *long_one = xasprintf("GET / HTTP/1.1\r\nA: %0*d", HTTP_HEAD_MAX, 0);
	AUTO(buf_free) struct buf many = { 0 };

	(void)state;
	assert_int_equal(refusal_of(long_one), 431);
	buf_puts(&many, "GET / HTTP/1.1\r\n");
	for (int i = 0; i <= HTTP_HEADERS_MAX; i++)
		buf_puts(&many, "A: b\r\n");
	buf_puts(&many, "\r\n");
	assert_int_equal(refusal_of(many.data), 431);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(passes_ordinary_targets),
		cmocka_unit_test(refuses_targets_that_could_lead_elsewhere),
		cmocka_unit_test(keeps_some_headers_from_the_upstream),
		cmocka_unit_test(reads_a_request_byte_by_byte),
		cmocka_unit_test(refuses_what_may_not_go_on),
		cmocka_unit_test(limits_the_head),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
