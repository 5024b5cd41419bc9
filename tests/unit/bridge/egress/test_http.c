/* Plain HTTP through the worker. Names other than localhost are refused, or go to a mock proxy. */
#include "tests/unit/bridge/egress/rig.h"

#include <sys/socket.h>

#include "bridge/http/message.h"

#define GET "GET http://%s/ HTTP/1.1\r\nHost: %s\r\n\r\n"
#define FORWARDED_GET "GET / HTTP/1.1\r\nHost: %s\r\n\r\n"
#define OK "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

static int get(const char *site)
{
	int guest = rig_guest();

	rig_send(guest, GET, site, site);
	return guest;
}

static void refuses_with_the_line_to_run(void **state)
{
	const char *answer = rig_rest(get("A.test"));

	(void)state;
	assert_contains(answer, "HTTP/1.1 403 vmrun: a.test:80 is not allowed; on the host, run: "
				"vmrun allow fix a.test\r\n");
	assert_contains(answer, "\nvmrun allow fix a.test\n");
	rig_expect_event(EGRESS_REFUSED);
	assert_string_equal(msg_get(&rig.event, "host"), "a.test");
	assert_string_equal(msg_get(&rig.event, "port"), "80");
	assert_string_equal(msg_get(&rig.event, "rule"), "a.test");
	assert_contains(rig_rest(get("a.test:81")), "vmrun allow fix a.test:81\r\n");
}

static void judges_what_a_name_resolves_to(void **state)
{
	AUTO_FREE char *site = xasprintf("localhost:%u", rig.a.port);

	(void)state;
	rig_policy("rule=+%s", site);
	assert_contains(rig_rest(get(site)), "a loopback address; on the host, run: vmrun allow");
	assert_false(rig_is_called(&rig.a));

	rig_policy("rule=+%s|rule=+%s", site, rig.a.at);
	int guest = get(site);

	rig_expect(rig_accept(&rig.a), FORWARDED_GET, site);
	rig_expect_event(EGRESS_CONNECTED);
	assert_string_equal(msg_get(&rig.event, "address"), "127.0.0.1");
	rig_policy("rule=+%s", site);
	assert_contains(rig_rest(guest), "HTTP/1.1 403 ");
}

static void checks_each_pipelined_request(void **state)
{
	int guest = rig_guest();
	int server;

	(void)state;
	rig_send(guest, GET GET GET GET, rig.a.at, rig.a.at, rig.a.at, rig.a.at, rig.b.at, rig.b.at,
		 "a.test", "a.test");
	server = rig_accept(&rig.a);
	for (int i = 0; i < 2; i++) {
		rig_expect(server, FORWARDED_GET, rig.a.at);
		rig_send(server, OK);
	}
	assert_string_equal(rig_rest(server), "");
	server = rig_accept(&rig.b);
	rig_expect(server, FORWARDED_GET, rig.b.at);
	rig_send(server, OK);
	rig_expect(guest, OK OK OK "HTTP/1.1 403 ");
}

static void passes_bodies_and_drops_hop_fields(void **state)
{
	int guest = rig_guest();
	int server;

	(void)state;
	rig_send(guest,
		 "POST http://%s?q HTTP/1.1\r\nHost: %s\r\nConnection: x-hop\r\nX-Hop: 1\r\n"
		 "Proxy-Authorization: a\r\nEmpty:\r\nExpect: 100-continue\r\nTransfer-Encoding: "
		 "chunked\r\n\r\n",
		 rig.a.at, rig.a.at);
	server = rig_accept(&rig.a);
	rig_expect(server,
		   "POST /?q HTTP/1.1\r\nHost: %s\r\nEmpty: \r\nExpect: 100-continue\r\n"
		   "Transfer-Encoding: chunked\r\n\r\n",
		   rig.a.at);
	rig_send(server, "HTTP/1.1 100 Continue\r\n\r\n");
	rig_expect(guest, "HTTP/1.1 100 Continue\r\n\r\n");
	rig_send(guest, "03;x=y\r\nabc\r\n0\r\nHost: a.test\r\n\r\n");
	rig_expect(server, "3\r\nabc\r\n0\r\n\r\n");
	rig_send(
		server,
		"HTTP/1.1 200 OK\r\nKeep-Alive: 1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n");
	rig_expect(guest, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n");
	rig_send(server, "0\r\n\r\n");
	rig_expect(guest, "0\r\n\r\n");

	rig_send(guest, "HEAD http://%s/ HTTP/1.1\r\nHost: %s\r\n\r\n" GET, rig.a.at, rig.a.at,
		 rig.a.at, rig.a.at);
	rig_expect(server, "HEAD / HTTP/1.1\r\nHost: %s\r\n\r\n", rig.a.at);
	rig_send(server, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n");
	rig_expect(server, FORWARDED_GET, rig.a.at);
	rig_send(server, "HTTP/1.0 200 OK\r\n\r\nto the end");
	shutdown(server, SHUT_WR);
	assert_string_equal(rig_rest(guest),
			    "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n"
			    "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nto the end");
}

static void unchunks_for_an_old_client(void **state)
{
	int guest = rig_guest();
	int server;

	(void)state;
	rig_send(guest, "GET http://%s/ HTTP/1.0\r\n\r\n", rig.a.at);
	shutdown(guest, SHUT_WR);
	server = rig_accept(&rig.a);
	rig_expect(server, FORWARDED_GET, rig.a.at);
	rig_send(server,
		 "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n");
	assert_string_equal(rig_rest(guest), "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\na");
}

static void upgrades(void **state)
{
	static const char upgrade[] = "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n";
	int guest = rig_guest();
	int server;

	(void)state;
	rig_send(guest, "GET http://%s/ HTTP/1.1\r\nHost: %s\r\n%sping", rig.a.at, rig.a.at,
		 upgrade);
	server = rig_accept(&rig.a);
	rig_expect(server, "GET / HTTP/1.1\r\nHost: %s\r\n%s", rig.a.at, upgrade);
	rig_send(server, "HTTP/1.1 101 Go\r\n%spong", upgrade);
	rig_expect(guest, "HTTP/1.1 101 Go\r\n%spong", upgrade);
	rig_expect(server, "ping");
}

static void refuses_ambiguous_requests(void **state)
{
	static const char *const fields[] = {
		"Host: a.test",
		"Content-Length: 1\r\nContent-Length: 1",
		"Content-Length: 1\r\nTransfer-Encoding: chunked",
		"Content-Length: +1",
		"Content-Length : 1",
		"Transfer-Encoding: gzip, chunked",
		"Transfer-Encoding: identity",
		"Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked",
		"X: \033",
	};
	int guest;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(fields); i++) {
		guest = rig_guest();
		rig_send(guest, "POST http://%s/ HTTP/1.1\r\nHost: %s\r\n%s\r\n\r\n", rig.a.at,
			 rig.a.at, fields[i]);
		assert_contains(rig_rest(guest), "HTTP/1.1 400 ");
	}
	guest = rig_guest();
	rig_send(guest, GET, rig.a.at, rig.b.at);
	assert_contains(rig_rest(guest), "one Host field");
	guest = rig_guest();
	rig_send(guest, "GET http://%s/ HTTP/1.1\r\nX: %0*d", rig.a.at, HTTP_HEAD_MAX, 0);
	assert_contains(rig_rest(guest), "longer than");
	assert_null(strstr(rig_rest(get("$(x)")), "$(x)"));
	assert_false(rig_is_called(&rig.a));
}

static void names_the_cause_of_a_failure(void **state)
{
	int guest = get(rig.a.at);

	(void)state;
	shutdown(rig_accept(&rig.a), SHUT_WR);
	assert_contains(rig_rest(guest), "without an answer");
	shutdown(rig.b.listener, SHUT_RD);
	guest = get(rig.b.at);
	rig_expect(guest, "HTTP/1.1 502 vmrun: cannot connect to %s: Connection refused", rig.b.at);
}

static void uses_the_hosts_proxies(void **state)
{
	int guest;
	int proxy;

	(void)state;
	rig_policy("rule=+a.test|rule=+@apt|member=@apt mirror.test:80 "
		   "http://%s/|http_proxy=http://me:p%%40ss@%s|no_proxy=mirror.test",
		   rig.b.at, rig.a.at);
	guest = get("a.test");
	proxy = rig_accept(&rig.a);
	rig_expect(proxy, "GET http://a.test/ HTTP/1.1\r\nHost: a.test\r\nProxy-Authorization: "
			  "Basic bWU6cEBzcw==\r\n\r\n");
	rig_send(proxy, "HTTP/1.1 407 No\r\nContent-Length: 12\r\n\r\nbWU6cEBzcw==");
	rig_expect(guest, "HTTP/1.1 502 ");
	assert_null(strstr(rig_rest(guest), "bWU6"));

	guest = get("a.test");
	rig_send(rig_accept(&rig.a), "HTTP/1.1 503 No\r\nX-Squid-Error: 1\r\n\r\nbWU6cEBzcw==");
	rig_expect(guest, "HTTP/1.1 502 ");
	assert_null(strstr(rig_rest(guest), "bWU6"));

	guest = get("mirror.test");
	proxy = rig_accept(&rig.b);
	rig_expect(proxy, GET, "mirror.test", "mirror.test");
	rig_send(proxy, OK);
	rig_expect(guest, OK);

	assert_contains(rig_rest(get(rig.b.at)), "HTTP/1.1 403 ");
	rig_policy("rule=+a.test|http_proxy=socks5://me:secret@%s", rig.a.at);
	assert_contains(rig_rest(get("a.test")), "not an http:// one");
	assert_false(rig_is_called(&rig.a));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(refuses_with_the_line_to_run),
		rig_test(judges_what_a_name_resolves_to),
		rig_test(checks_each_pipelined_request),
		rig_test(passes_bodies_and_drops_hop_fields),
		rig_test(unchunks_for_an_old_client),
		rig_test(upgrades),
		rig_test(refuses_ambiguous_requests),
		rig_test(names_the_cause_of_a_failure),
		rig_test(uses_the_hosts_proxies),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
