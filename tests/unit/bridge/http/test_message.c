/* What the next hop gets must not depend on how a sender spells a message, or cuts it in pieces. */
#include "bridge/http/message.h"
#include "tests/unit/support/test.h"

#define POST "POST / HTTP/1.1\r\n"
#define CHUNKED "Transfer-Encoding: chunked\r\n\r\n"
#define NEXT "GET /next HTTP/1.1\r\n\r\n"

/* Appends the headers and the body as they would be passed on, then '|' and the bytes left over. */
static int pass_on(llhttp_type_t type, const char *text, size_t piece_len, struct buf *out)
{
	AUTO(http_free) struct http_message message = { 0 };
	AUTO(buf_free) struct buf in = { 0 };
	int result = 0;

	http_reset(&message, type);
	while (result == 0 && *text) {
		size_t len = strnlen(text, piece_len);

		buf_append(&in, text, len);
		text += len;
		if (!message.has_head) {
			result = http_read_head(&message, &in, &test_err);
			if (result <= 0)
				continue;
			http_write_headers(&message, out);
			buf_puts(out, "\r\n");
		}
		result = http_copy_body(&message, &in, out, &test_err);
	}
	buf_printf(out, "|%s%s", buf_str(&in), text);
	return result;
}

static void assert_passed_as(llhttp_type_t type, const char *text, const char *expected)
{
	for (size_t piece_len = 1; piece_len <= strlen(text); piece_len++) {
		AUTO(buf_free) struct buf out = { 0 };

		assert_int_equal(pass_on(type, text, piece_len, &out), 1);
		assert_string_equal(out.data, expected);
	}
}

static void writes_requests_afresh(void **state)
{
	static const char *const cases[][2] = {
		{ POST "\r\n" NEXT, "\r\n|" NEXT },
		{ POST "A:\r\nB: \r\nC:\t c \r\n\r\n", "A: \r\nB: \r\nC: c\r\n\r\n|" },
		{ POST "content-length: 002 \r\n\r\nab" NEXT, "Content-Length: 2\r\n\r\nab|" NEXT },
		{ POST "Content_Length: 2\r\nTransfer_Encoding: chunked\r\n\r\nab", "\r\n|ab" },
		{ POST "Connection: content-length\r\nContent-Length: 1\r\n\r\na",
		  "Content-Length: 1\r\n\r\na|" },
		{ POST "transfer-encoding: CHUNKED\r\n\r\n01;x=y\r\na\r\n0\r\nLate: 1\r\n\r\n" NEXT,
		  CHUNKED "1\r\na\r\n0\r\n\r\n|" NEXT },
		{ POST "Connection: upgrade\r\nUpgrade: a\r\nContent-Length: 1\r\n\r\nab",
		  "Content-Length: 1\r\nConnection: Upgrade\r\nUpgrade: a\r\n\r\na|b" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_passed_as(HTTP_REQUEST, cases[i][0], cases[i][1]);
}

static void finds_the_end_of_a_response(void **state)
{
	static const char *const cases[][2] = {
		{ "HTTP/1.1 100 Continue\r\n\r\nHTTP", "\r\n|HTTP" },
		{ "HTTP/1.1 304 Same\r\nContent-Length: 1\r\n\r\nH",
		  "Content-Length: 1\r\n\r\n|H" },
		{ "HTTP/1.1 200\r\nContent-Length: 1\r\n\r\naH", "Content-Length: 1\r\n\r\na|H" },
		{ "HTTP/1.0 200 OK\nA: b\nContent-Length: 1\n\naH",
		  "A: b\r\nContent-Length: 1\r\n\r\na|H" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_passed_as(HTTP_RESPONSE, cases[i][0], cases[i][1]);
}

static void refuses_requests_that_could_end_in_two_places(void **state)
{
	const char *const *text =
		ARGV(POST "Content-Length: 1\r\n" CHUNKED "0\r\n\r\n",
		     POST "Transfer-Encoding: chunked\r\nContent-Length: 1\r\n\r\n0\r\n\r\n",
		     POST "Content-Length: 1\r\nContent-Length: 1\r\n\r\na",
		     POST "Content-Length: 1, 1\r\n\r\na", POST "Content-Length: 0x1\r\n\r\na",
		     POST "Content-Length: 18446744073709551617\r\n\r\na",
		     POST "Content-Length:\r\n\r\n", POST "Content-Length : 1\r\n\r\na",
		     POST "Transfer-Encoding : chunked\r\n\r\n0\r\n\r\n",
		     POST "Transfer-Encoding:\r\n\r\n", POST "Transfer-Encoding: xchunked\r\n\r\n",
		     POST "Transfer-Encoding: gzip\r\n" CHUNKED "0\r\n\r\n",
		     "POST / HTTP/1.0\r\n" CHUNKED "0\r\n\r\n", POST CHUNKED "1\r\nabc0\r\n\r\n",
		     POST CHUNKED "10000000000000001\r\na\r\n0\r\n\r\n", POST "A: b\rC: d\r\n\r\n",
		     POST "A: b\r\n\rX");

	(void)state;
	for (; *text; text++) {
		AUTO(buf_free) struct buf out = { 0 };

		if (pass_on(HTTP_REQUEST, *text, 1, &out) != -1 ||
		    pass_on(HTTP_REQUEST, *text, strlen(*text), &out) != -1)
			fail_msg("%s was passed on as %s", *text, out.data);
	}
}

static void refuses_other_protocols(void **state)
{
	AUTO(buf_free) struct buf out = { 0 };

	(void)state;
	assert_fails(pass_on(HTTP_REQUEST, "PLAY / RTSP/1.0\r\n\r\n", 1, &out), "only HTTP/1");
	assert_fails(pass_on(HTTP_REQUEST, "GET / HTTP/2.0\r\n\r\n", 1, &out), "only HTTP/1");
	assert_fails(pass_on(HTTP_REQUEST, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 1, &out),
		     "malformed");
	assert_fails(pass_on(HTTP_REQUEST, "GET /\xc3\xa9 HTTP/1.1\r\n\r\n", 1, &out), "malformed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(writes_requests_afresh),
		cmocka_unit_test(refuses_other_protocols),
		cmocka_unit_test(finds_the_end_of_a_response),
		cmocka_unit_test(refuses_requests_that_could_end_in_two_places),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
