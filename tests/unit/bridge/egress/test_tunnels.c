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
	*proxy = rig_accept(port == 80 ? &rig.a : &rig.b);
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
		greet(tunnel_to_name(443 + i, &server), wrong[i], &hello);
		assert_string_equal(rig_rest(server), "");
		rig_expect_event(EGRESS_CONNECTED);
		rig_expect_event(EGRESS_REFUSED);
		assert_contains(msg_get(&rig.event, "reason"), wrong[i] ?: "no server name");
	}
}

static void checks_http_inside_a_web_tunnel(void **state)
{
	int server;
	int guest = tunnel_to_name(80, &server);

	(void)state;
	rig_send(guest,
		 "GET / HTTP/1.1\r\nHost: a.test\r\n\r\nGET / HTTP/1.1\r\nHost: b.test\r\n\r\n");
	rig_expect(server, "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n");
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
		rig_test(checks_http_inside_a_web_tunnel),
		rig_test(lets_the_server_speak_first_and_last),
		rig_test(a_new_policy_ends_what_it_refuses),
		rig_test(a_stalled_stream_stalls_no_other),
		rig_test(fits_its_streams_to_the_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
