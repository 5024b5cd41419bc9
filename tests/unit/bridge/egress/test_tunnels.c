/* CONNECT through the worker, and its limits. Names go only to a mock proxy. */
#include "tests/unit/bridge/egress/rig.h"

#include <poll.h>
#include <sys/socket.h>

#include "bridge/egress/stream.h"
#include "common/os/clock.h"

#define PARALLEL 300
#define STALL_MS 200
/* Far above what the kernel's buffers and the worker's hold together. */
#define BUFFERED_MAX (64 << 20)

static int tunnel_to_name(unsigned port, int *proxy)
{
	int guest = rig_guest();

	rig_policy("rule=+a.test:%u|http_proxy=%s|https_proxy=%s", port, rig.a.at, rig.b.at);
	rig_send(guest, "CONNECT a.test:%u HTTP/1.1\r\nUser-Agent: x\r\n\r\n", port);
	*proxy = rig_accept(&rig.b);
	rig_expect(*proxy, "CONNECT a.test:%u HTTP/1.1\r\nHost: a.test:%u\r\n\r\n", port, port);
	rig_send(*proxy, "HTTP/1.0 200 Fine\r\nVia: mock\r\n\r\n");
	rig_expect(guest, RIG_ESTABLISHED);
	return guest;
}

static void greet(int guest, const char *name, struct buf *hello)
{
	buf_truncate(hello, 0);
	rig_hello(hello, name, 7);
	for (size_t i = 0; i < hello->len; i++)
		assert_int_equal(send(guest, hello->data + i, 1, MSG_NOSIGNAL), 1);
}

static void checks_the_server_name(void **state)
{
	static const char *const wrong[] = { "b.test", NULL };
	AUTO(buf_free) struct buf hello = { 0 };
	int server;

	(void)state;
	greet(rig_tunnel(&server), NULL, &hello);
	rig_expect_bytes(server, &hello);
	greet(tunnel_to_name(443, &server), "A.test", &hello);
	rig_expect_bytes(server, &hello);
	for (size_t i = 0; i < ARRAY_LEN(wrong); i++) {
		greet(tunnel_to_name(443, &server), wrong[i], &hello);
		assert_string_equal(rig_rest(server), "");
		rig_expect_event(EGRESS_CONNECTED);
		rig_expect_event(EGRESS_REFUSED);
		assert_contains(msg_get(&rig.event, "reason"), wrong[i] ?: "no server name");
	}
}

static void a_database_client_need_not_name_its_server(void **state)
{
	AUTO(buf_free) struct buf hello = { 0 };
	int server;

	(void)state;
	greet(tunnel_to_name(6379, &server), NULL, &hello);
	rig_expect_bytes(server, &hello);
	greet(tunnel_to_name(6379, &server), "b.test", &hello);
	assert_string_equal(rig_rest(server), "");
}

static void an_address_serves_only_names_that_are_allowed(void **state)
{
	AUTO(buf_free) struct buf hello = { 0 };
	int server;

	(void)state;
	rig_policy("rule=+%s|rule=+a.test:%u", rig.a.at, rig.a.port);
	greet(rig_tunnel(&server), "a.test", &hello);
	rig_expect_bytes(server, &hello);
	greet(rig_tunnel(&server), "b.test", &hello);
	assert_string_equal(rig_rest(server), "");
	rig_expect_event(EGRESS_CONNECTED);
	rig_expect_event(EGRESS_CONNECTED);
	rig_expect_event(EGRESS_REFUSED);
	assert_contains(msg_get(&rig.event, "rule"), "b.test:");
}

/* rig.b, the proxy for tunnels, gives none. rig.a is the proxy for plain HTTP. */
static int tunnel_that_ends_here(unsigned port, int *proxy)
{
	int guest = rig_guest();

	rig_policy("rule=+a.test:%u|http_proxy=me:word@%s|https_proxy=%s", port, rig.a.at,
		   rig.b.at);
	rig_send(guest, "CONNECT a.test:%u HTTP/1.1\r\n\r\n", port);
	if (port != 80)
		rig_send(rig_accept(&rig.b), "HTTP/1.1 403 No\r\nContent-Length: 2\r\n\r\nno");
	*proxy = rig_accept(&rig.a);
	rig_expect(guest, RIG_ESTABLISHED);
	return guest;
}

static void plain_http_passes_a_proxy_that_gives_no_tunnel(void **state)
{
	static const struct {
		unsigned port;
		const char *site;
	} cases[] = { { 80, "a.test" }, { 8081, "a.test:8081" } };
	int proxy;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		const char *site = cases[i].site;
		int guest = tunnel_that_ends_here(cases[i].port, &proxy);

		for (int round = 0; round < 2; round++) {
			rig_send(guest, "GET /x HTTP/1.1\r\nHost: %s\r\n\r\n", site);
			rig_expect(proxy,
				   "GET http://%s/x HTTP/1.1\r\nHost: %s\r\n"
				   "Proxy-Authorization: Basic bWU6d29yZA==\r\n\r\n",
				   site, site);
			rig_send(proxy, "HTTP/1.1 204 None\r\n\r\n");
			rig_expect(guest, "HTTP/1.1 204 None\r\n\r\n");
			rig_expect_event(EGRESS_CONNECTED);
		}
	}
}

static void nothing_else_passes_a_proxy_that_gives_no_tunnel(void **state)
{
	static const struct {
		const char *sent, *answer;
	} cases[] = {
		{ "GET / HTTP/1.1\r\nHost: b.test\r\n\r\n", "one Host field" },
		{ "GET http://b.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n", "only a path" },
		{ "GET @b.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n", "HTTP/1.1 403 " },
		{ "TRACE / HTTP/1.1\r\nHost: a.test\r\n\r\n", "TRACE cannot pass" },
		{ "SSH-2.0-x\r\n", "gives no tunnel to a.test:22" },
		{ "", "gives no tunnel to a.test:22" }, /* it waits for the server to speak */
	};
	int proxy;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		int guest = tunnel_that_ends_here(22, &proxy);

		rig_send(guest, "%s", cases[i].sent);
		assert_contains(rig_rest(guest), cases[i].answer);
		assert_string_equal(rig_rest(proxy), "");
	}
}

static void checks_http_inside_a_web_tunnel(void **state)
{
	int server;
	int guest = tunnel_to_name(443, &server);

	(void)state;
	rig_send(guest,
		 "GET / HTTP/1.1\r\nHost: a.test\r\n\r\nGET / HTTP/1.1\r\nHost: b.test\r\n\r\n");
	rig_expect(server, "GET / HTTP/1.1\r\nHost: a.test:443\r\n\r\n");
	rig_send(server, "HTTP/1.1 204 None\r\n\r\n");
	rig_expect(guest, "HTTP/1.1 204 None\r\n\r\nHTTP/1.1 403 ");
	assert_string_equal(rig_rest(server), "");

	guest = tunnel_to_name(443, &server);
	rig_send(guest, "SSH-2.0-x\r\n");
	assert_contains(rig_rest(guest), "only TLS or HTTP");
	assert_string_equal(rig_rest(server), "");
}

static void lets_the_server_speak_first_and_last(void **state)
{
	int server;
	int guest = tunnel_to_name(22, &server);

	(void)state;
	rig_send(server, "banner");
	rig_expect(guest, "banner");
	rig_send(guest, "question");
	shutdown(guest, SHUT_WR);
	assert_string_equal(rig_rest(server), "question");
	rig_send(server, "answer");
	shutdown(server, SHUT_WR);
	assert_string_equal(rig_rest(guest), "answer");
}

static void a_new_policy_ends_what_it_refuses(void **state)
{
	int server;
	int guest = rig_tunnel(&server);

	(void)state;
	rig_policy("rule=+%s", rig.a.at);
	rig_send(guest, "still here");
	rig_expect(server, "still here");
	rig_policy("rule=+%s|rule=-127.0.0.1", rig.a.at);
	assert_string_equal(rig_rest(guest), "");
	assert_string_equal(rig_rest(server), "");
}

/* Sends until the way is full, and keeps a copy. */
static void fill(int sock, struct buf *sent)
{
	uint64_t seed = 1;
	uint8_t block[32749];

	for (size_t i = 0; i < sizeof(block); i++)
		block[i] = 'a' + test_random(&seed, 26);
	while (clock_wait_fd(sock, POLLOUT, clock_deadline(STALL_MS)) == 0) {
		ssize_t n = send(sock, block, sizeof(block), MSG_DONTWAIT | MSG_NOSIGNAL);

		assert_true(n > 0 && sent->len < BUFFERED_MAX);
		buf_append(sent, block, n);
	}
}

static void a_stalled_stream_stalls_no_other(void **state)
{
	AUTO(buf_free) struct buf up = { 0 };
	AUTO(buf_free) struct buf down = { 0 };
	int guests[PARALLEL];
	int servers[PARALLEL];

	(void)state;
	guests[0] = rig_tunnel(&servers[0]);
	fill(guests[0], &up);
	fill(servers[0], &down);
	/* Nobody reads the link meanwhile, so that stalls too. */
	for (int i = 1; i < PARALLEL; i++)
		guests[i] = rig_tunnel(&servers[i]);
	for (int i = 1; i < PARALLEL; i++) {
		rig_send(guests[i], "%d", i);
		rig_expect(servers[i], "%d", i);
	}
	rig_expect_bytes(servers[0], &up);
	rig_expect_bytes(guests[0], &down);
	for (int i = 0; i < PARALLEL; i++)
		rig_expect_event(EGRESS_CONNECTED);
}

static void fits_its_streams_to_the_limit(void **state)
{
	int server;
	int guest;

	(void)state;
	rig_restart(EGRESS_SPARE_FDS + EGRESS_FDS_PER_STREAM);
	guest = rig_tunnel(&server);
	assert_contains(rig_rest(rig_guest()), "HTTP/1.1 503 ");
	shutdown(guest, SHUT_WR);
	shutdown(server, SHUT_WR);
	assert_string_equal(rig_rest(guest), "");
	assert_string_equal(rig_rest(server), "");
	rig_tunnel(&server);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(checks_the_server_name),
		rig_test(a_database_client_need_not_name_its_server),
		rig_test(an_address_serves_only_names_that_are_allowed),
		rig_test(plain_http_passes_a_proxy_that_gives_no_tunnel),
		rig_test(nothing_else_passes_a_proxy_that_gives_no_tunnel),
		rig_test(checks_http_inside_a_web_tunnel),
		rig_test(lets_the_server_speak_first_and_last),
		rig_test(a_new_policy_ends_what_it_refuses),
		rig_test(a_stalled_stream_stalls_no_other),
		rig_test(fits_its_streams_to_the_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
