#include <poll.h>
#include <sys/socket.h>

#include "bridge/broker/client.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "tests/unit/bridge/broker/rig.h"

#define HEAD_END "\r\n\r\n"
#define GET "GET / HTTP/1.1\r\n\r\n"
#define POST_JSON "POST /json HTTP/1.1\r\n"
#define CHUNKED "Transfer-Encoding: chunked\r\n\r\n"
#define CHUNKED_OK "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"

/* More than every socket on the way can hold. */
#define BIG_LEN (48 << 20)
#define STALL_MS 200

struct call {
	int guest;
	int upstream;
	const char *head; /* as the upstream got it */
};

static struct call call_start(const char *request)
{
	struct call call = { .guest = rig_connect(RIG_GOOD) };

	rig_send(call.guest, request);
	call.upstream = rig_accept(rig.upstream);
	call.head = rig_read(call.upstream, HEAD_END);
	return call;
}

static void call_end(struct call *call)
{
	close_fd(&call->guest);
	close_fd(&call->upstream);
}

static void swaps_the_key_in_and_masks_it_out(void **state)
{
	AUTO(call_end)
	struct call call =
		call_start("GET /v1/a@b?q=1 HTTP/1.1\r\nHost: other.test\r\nauthorization: fake\r\n"
			   "Proxy-Authorization: x\r\nAccept-Encoding: gzip\r\nA: b\r\nC:\r\n\r\n");
	AUTO_FREE char *expected =
		xasprintf("GET /base/v1/a@b?q=1 HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nAuthorization: "
			  "Bearer " RIG_KEY "\r\nA: b\r\nC:\r\nAccept-Encoding: identity\r\n\r\n",
			  rig.tls_port);

	(void)state;
	assert_string_equal(call.head, expected);
	rig_send(call.upstream, "HTTP/1.1 401 Not " RIG_KEY "\r\nEcho: " RIG_KEY "\r\n"
				"Keep-Alive: 5\r\nContent-Length: 18\r\n\r\nbad sk-re");
	rig_expect(call.guest, "HTTP/1.1 401 Not " RIG_MASKED "\r\nEcho: " RIG_MASKED "\r\n"
			       "Content-Length: 18\r\n\r\nbad ");
	rig_send(call.upstream, "al-0123 s");
	rig_expect(call.guest, RIG_MASKED " s");
	assert_string_equal(rig_report(), "model GET /v1/a@b 401");
}

static void streams_both_ways(void **state)
{
	AUTO(call_end)
	struct call call = call_start(
		"POST / HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n");

	(void)state;
	assert_contains(call.head, "Transfer-Encoding: chunked\r\n");
	rig_expect(call.guest, "HTTP/1.1 100 Continue\r\n\r\n");
	for (const char *const *piece = ARGV("1\r\na\r\n", "2\r\nbc\r\n", "0\r\n\r\n"); *piece;
	     piece++) {
		rig_send(call.guest, *piece);
		rig_expect(call.upstream, *piece);
	}
	rig_send(call.upstream, "HTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\n");
	for (const char *const *piece = ARGV(CHUNKED_OK, "2\r\nd\n\r\n", "0\r\n\r\n"); *piece;
	     piece++) {
		rig_send(call.upstream, *piece);
		rig_expect(call.guest, *piece);
	}
}

static void keeps_both_connections_alive(void **state)
{
	const char *const *answer = ARGV(
		"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n", "HTTP/1.1 204 No Content\r\n\r\n",
		"HTTP/1.1 304 Not Modified\r\nContent-Length: 5\r\n\r\n",
		"HTTP/1.1 302 Found\r\nLocation: /base/moved\r\nContent-Length: 0\r\n\r\n");
	AUTO(call_end)
	struct call call = call_start(
		"HEAD / HTTP/1.1\r\n\r\nDELETE / HTTP/1.1\r\n\r\n" GET GET
		"PUT /last HTTP/1.1\r\nConnection: close\r\nContent-Length: 2\r\n\r\nhi");

	(void)state;
	for (; *answer; answer++) {
		rig_send(call.upstream, *answer);
		rig_expect(call.guest, *answer);
		call.head = rig_read(call.upstream, HEAD_END);
	}
	assert_contains(call.head, "PUT /base/last ");
	assert_contains(call.head, "Content-Length: 2\r\n");
	rig_expect(call.upstream, "hi");
	rig_send(call.upstream, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nbye");
	close_fd(&call.upstream);
	assert_string_equal(rig_read(call.guest, NULL),
			    "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n"
			    "\r\n3\r\nbye\r\n0\r\n\r\n");
}

static void leaves_a_cut_response_unfinished(void **state)
{
	const char *const *answer =
		ARGV(CHUNKED_OK "2\r\na\n\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\na\n");

	(void)state;
	for (; *answer; answer++) {
		AUTO(call_end) struct call call = call_start(GET);

		rig_send(call.upstream, *answer);
		close_fd(&call.upstream);
		assert_string_equal(rig_read(call.guest, NULL), *answer);
	}
}

static void ends_the_request_when_the_guest_hangs_up(void **state)
{
	AUTO(call_end) struct call call = call_start(GET);

	(void)state;
	close_fd(&call.guest);
	assert_string_equal(rig_read(call.upstream, NULL), "");
	assert_contains(rig_report(), "hung up");
}

static void passes_on_an_answer_that_interrupts_the_body(void **state)
{
	AUTO(call_end)
	struct call call = call_start("PUT / HTTP/1.1\r\nContent-Length: 9\r\n\r\nab");

	(void)state;
	rig_expect(call.upstream, "ab");
	rig_send(call.upstream, "HTTP/1.1 413 Big\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n");
	assert_string_equal(
		rig_read(call.guest, NULL),
		"HTTP/1.1 413 Big\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n"
		"\r\n0\r\n\r\n");
	assert_string_equal(rig_read(call.upstream, NULL), "");
}

static void refuses_a_response_that_it_cannot_mask(void **state)
{
	AUTO(call_end) struct call call = call_start(GET);

	(void)state;
	rig_send(call.upstream, "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n");
	rig_expect(call.guest, "HTTP/1.1 502 ");
	assert_contains(rig_read(call.guest, NULL), "compressed");
}

static void refuses_a_status_that_runs_on_into_its_reason(void **state)
{
	AUTO(call_end) struct call call = call_start(GET);

	(void)state;
	rig_send(call.upstream, "HTTP/1.1 401abc\r\nContent-Length: 0\r\n\r\n");
	rig_expect(call.guest, "HTTP/1.1 502 ");
}

static void says_why_it_fails(void **state)
{
	static const struct {
		int secret;
		const char *request, *status, *why;
	} cases[] = {
		{ RIG_WRONG_NAME, GET, "HTTP/1.1 502 ", "certificate is not trusted" },
		{ RIG_UNTRUSTED, GET, "HTTP/1.1 502 ", "certificate is not trusted" },
		{ RIG_CLOSED, GET, "HTTP/1.1 502 ", "connect" },
		{ RIG_GOOD, "GET /../a HTTP/1.1\r\n\r\n", "HTTP/1.1 400 ", "segment" },
		{ RIG_GOOD, "TRACE / HTTP/1.1\r\n\r\n", "HTTP/1.1 405 ", "TRACE" },
		{ RIG_FILTERED, GET, "HTTP/1.1 403 ", "'requests: [\"GET /\"]'" },
		{ RIG_FILTERED, POST_JSON CHUNKED "3\r\n{\"u\r\n6\r\nrl\":1}\r\n0\r\n\r\n",
		  "HTTP/1.1 403 ", "'lift: [fetch]'" },
		{ RIG_FILTERED,
		  POST_JSON "Connection: upgrade\r\nUpgrade: h2c\r\nContent-Length: 9\r\n\r\n"
			    "{\"url\":1}",
		  "HTTP/1.1 403 ", "'lift: [fetch]'" },
		{ RIG_FILTERED, POST_JSON "Connection: upgrade\r\nUpgrade: websocket\r\n\r\n",
		  "HTTP/1.1 501 ", "WebSocket" },
		{ RIG_FILTERED, POST_JSON "Content-Encoding: gzip\r\n" CHUNKED, "HTTP/1.1 415 ",
		  "POST /json unread" },
		{ RIG_FILTERED, POST_JSON "Content-Length: 67108865\r\n\r\n", "HTTP/1.1 413 ",
		  "64 MiB" },
	};
	AUTO_FD int stray = rig_connect(RIG_SECRETS);

	(void)state;
	assert_string_equal(rig_read(stray, NULL), "");
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO_FD int guest = rig_connect(cases[i].secret);

		rig_send(guest, cases[i].request);
		rig_expect(guest, cases[i].status);
		assert_contains(rig_read(guest, NULL), cases[i].why);
		assert_contains(rig_report(), cases[i].why);
	}
	assert_int_equal(poll(&(struct pollfd){ .fd = rig.upstream, .events = POLLIN }, 1, 0), 0);
}

static void sends_just_the_request_that_was_judged(void **state)
{
	AUTO(call_end) struct call call = { .guest = rig_connect(RIG_FILTERED), .upstream = -1 };
	AUTO_FREE char *expected = xasprintf(
		"POST /base/json HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nAuthorization: Bearer " RIG_KEY
		"\r\nA: b\r\nContent-Type: application/json\r\nAccept-Encoding: identity\r\n"
		"Content-Length: 7\r\n\r\n{\"a\":1}",
		rig.tls_port);

	(void)state;
	rig_send(call.guest,
		 POST_JSON "Content-Type: application/json; charset=utf-7\r\n"
			   "Content_Encoding: br\r\nX-Api-Key: another\r\nA: b\r\n"
			   "Connection: content-type\r\nExpect: 100-continue\r\n" CHUNKED);
	rig_expect(call.guest, "HTTP/1.1 100 Continue\r\n\r\n");
	rig_send(call.guest, "2\r\n{\"\r\n5\r\na\":1}\r\n0\r\nContent-Encoding: br\r\n\r\n"
			     "PUT /raw HTTP/1.1\r\nContent-Length: 3\r\n\r\nurl" POST_JSON
			     "Content-Length: 9\r\n\r\n{\"url\":1}");
	call.upstream = rig_accept(rig.upstream);
	rig_expect(call.upstream, expected);
	rig_send(call.upstream, CHUNKED_OK "0\r\n\r\n");
	assert_contains(rig_read(call.upstream, HEAD_END "url"), "PUT /base/raw ");
	rig_send(call.upstream, CHUNKED_OK "0\r\n\r\n");
	assert_contains(rig_read(call.guest, NULL), "'lift: [fetch]'");
}

/* A request whose body so far is one chunk of "[" and spaces. */
static int send_long_body(size_t len)
{
	AUTO_FREE char *head = xasprintf(POST_JSON CHUNKED "%zx\r\n[", len);
	AUTO_FREE char *spaces = memset(xcalloc(len, 1), ' ', len - 1);
	int guest = rig_connect(RIG_FILTERED);

	rig_send(guest, head);
	rig_send(guest, spaces);
	return guest;
}

static void limits_the_bodies_that_it_holds(void **state)
{
	int guests[CLIENTS_HELD_MAX / CLIENT_HELD_MAX + 1];
	struct pollfd answers[ARRAY_LEN(guests)];
	AUTO_FD int too_long = send_long_body(CLIENT_HELD_MAX + 1);
	size_t refused = 0;

	(void)state;
	rig_expect(too_long, "HTTP/1.1 413 ");
	for (size_t i = 0; i < ARRAY_LEN(guests); i++) {
		guests[i] = send_long_body(CLIENT_HELD_MAX - 1);
		answers[i] = (struct pollfd){ .fd = guests[i], .events = POLLIN };
	}
	assert_int_equal(poll(answers, ARRAY_LEN(answers), -1), 1);
	while (!answers[refused].revents)
		refused++;
	rig_expect(guests[refused], "HTTP/1.1 503 ");
	for (size_t i = 0; i < ARRAY_LEN(guests); i++)
		close(guests[i]);
}

static void sends_a_long_body_whole(void **state)
{
	AUTO(call_end) struct call call = { .guest = send_long_body(1 << 20), .upstream = -1 };
	AUTO(buf_free) struct buf body = { 0 };

	(void)state;
	rig_send(call.guest, "\r\n1\r\n]\r\n0\r\n\r\n");
	call.upstream = rig_accept(rig.upstream);
	assert_contains(rig_read(call.upstream, HEAD_END "["), "Content-Length: 1048577\r\n");
	while (body.len < 1 << 20)
		assert_true(fd_read_some(call.upstream, &body, 1 << 20) > 0);
	assert_string_equal(body.data + strspn(body.data, " "), "]");
}

static void reaches_an_upstream_by_name(void **state)
{
	AUTO(call_end) struct call call = { .guest = rig_connect(RIG_NAMED), .upstream = -1 };

	(void)state;
	rig_send(call.guest, GET);
	call.upstream = rig_accept(rig.upstream);
	call.head = rig_read(call.upstream, HEAD_END);
	assert_contains(call.head, "Host: localhost:");
	assert_contains(call.head, RIG_KEY);
	rig_send(call.upstream, CHUNKED_OK);
	rig_expect(call.guest, CHUNKED_OK);
}

static void tunnels_through_the_proxy(void **state)
{
	AUTO_FREE char *server = xasprintf("TCP:127.0.0.1:%d", rig.tls_port);
	struct spawn relay = { .argv = ARGV("socat", "-t0", "-", server), .fd_count = 2 };
	AUTO(call_end) struct call call = { .guest = rig_connect(RIG_PROXIED), .upstream = -1 };
	AUTO_FD int tunnel = -1;
	pid_t pid;

	(void)state;
	rig_send(call.guest, GET);
	tunnel = rig_accept(rig.proxy);
	call.head = rig_read(tunnel, HEAD_END);
	assert_contains(call.head, "CONNECT " RIG_PROXIED_HOST ":443 ");
	assert_null(strstr(call.head, RIG_KEY));
	rig_send(tunnel, "HTTP/1.1 200 Connected\r\n\r\n");
	relay.fds[0] = relay.fds[1] = tunnel;
	pid = spawn_start(&relay, &test_err);
	assert_ok(pid);
	call.upstream = rig_accept(rig.upstream);
	assert_contains(rig_read(call.upstream, HEAD_END), RIG_KEY);
	rig_send(call.upstream, CHUNKED_OK);
	rig_expect(call.guest, CHUNKED_OK);
	call_end(&call);
	assert_ok(spawn_wait(pid, &test_err));
}

static size_t send_more(int to, size_t sent)
{
	static const char zeros[64 << 10];
	ssize_t len = send(to, zeros, MIN(sizeof(zeros), BIG_LEN - sent), MSG_DONTWAIT);

	assert_true(len >= 0 || errno == EAGAIN);
	return sent + MAX(len, 0);
}

/* Writes until the writer is held up, then reads as well until all has arrived. */
static void flood(int to, int from)
{
	AUTO(buf_free) struct buf piece = { 0 };
	size_t sent = 0;

	while (sent < BIG_LEN && clock_wait_fd(to, POLLOUT, clock_deadline(STALL_MS)) == 0)
		sent = send_more(to, sent);
	assert_true(sent < BIG_LEN);
	for (size_t received = 0; received < BIG_LEN; received += piece.len) {
		if (sent < BIG_LEN)
			sent = send_more(to, sent);
		buf_free(&piece);
		assert_true(fd_read_some(from, &piece, 64 << 10) > 0);
	}
}

static void holds_up_a_writer_that_outruns_its_reader(void **state)
{
	AUTO_FREE char *request =
		xasprintf("PUT / HTTP/1.1\r\nContent-Length: %d\r\n\r\n", BIG_LEN);
	AUTO_FREE char *answer =
		xasprintf("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n", BIG_LEN);
	AUTO(call_end) struct call call = call_start(request);

	(void)state;
	flood(call.guest, call.upstream);
	rig_send(call.upstream, answer);
	rig_expect(call.guest, answer);
	flood(call.upstream, call.guest);
}

static void limits_connections(void **state)
{
	int guests[CLIENTS_MAX + 1];

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(guests); i++)
		guests[i] = rig_connect(RIG_GOOD);
	rig_expect(guests[CLIENTS_MAX], "HTTP/1.1 503 ");
	for (size_t i = 0; i < ARRAY_LEN(guests); i++)
		close(guests[i]);
}

static void serves_while_the_link_goes_unread(void **state)
{
	AUTO_FREE char *request = xasprintf("TRACE /%0*d HTTP/1.1\r\n\r\n", REPORTS_PATH_MAX, 0);

	(void)state;
	for (int i = 0; i < REPORTS_BACKLOG_MAX / REPORTS_PATH_MAX + 1000; i++) {
		AUTO_FD int guest = rig_connect(RIG_GOOD);

		rig_send(guest, request);
		rig_expect(guest, "HTTP/1.1 405 ");
	}
	assert_contains(rig_report(), "model TRACE /000");
}

#define broker_test(name) cmocka_unit_test_setup_teardown(name, rig_start_broker, rig_stop_broker)

int main(void)
{
	const struct CMUnitTest tests[] = {
		broker_test(swaps_the_key_in_and_masks_it_out),
		broker_test(streams_both_ways),
		broker_test(keeps_both_connections_alive),
		broker_test(leaves_a_cut_response_unfinished),
		broker_test(ends_the_request_when_the_guest_hangs_up),
		broker_test(passes_on_an_answer_that_interrupts_the_body),
		broker_test(refuses_a_response_that_it_cannot_mask),
		broker_test(refuses_a_status_that_runs_on_into_its_reason),
		broker_test(says_why_it_fails),
		broker_test(sends_just_the_request_that_was_judged),
		broker_test(limits_the_bodies_that_it_holds),
		broker_test(sends_a_long_body_whole),
		broker_test(reaches_an_upstream_by_name),
		broker_test(tunnels_through_the_proxy),
		broker_test(holds_up_a_writer_that_outruns_its_reader),
		broker_test(limits_connections),
		broker_test(serves_while_the_link_goes_unread),
	};

	return cmocka_run_group_tests(tests, rig_start_servers, rig_stop_servers);
}
