/*
 * The proxy's streams on their real loop, between guests, servers and a proxy of the host's that
 * all do as the input says. It connects only where the policy allows, a denial ends what is open, a
 * server is asked only for its own site, and every stream ends once its peers have gone.
 *
 * Beside the steps of far.h: a (N)ew guest, (R)esolve a name, (T)ime out, (P) deny or allow a.test.
 */
#include "bridge/egress/stream_private.h"
#include "common/os/file.h"
#include "tests/fuzz/far.h"

#define OPEN_STREAMS_MAX 4
#define PROXY_PORT 3128

/* What any name resolves to. All are set aside for documentation. */
#define PUBLIC "192.0.2.10"
#define CLOSED "192.0.2.11"
#define RESTRICTED "192.0.2.12"
#define NAMED_IN_A_RULE "192.0.2.1"

static struct streams streams;
static bool is_denied;

/* In place of resolver.c: a name waits for the step that answers it. */
struct lookup {
	void (*done)(void *context,
		     const struct lookup_result *answer); /* NULL if this one is free */
	void *context;
};

static struct lookup lookups[OPEN_STREAMS_MAX];

struct lookup *resolver_ask(const char *name,
			    void (*done)(void *context, const struct lookup_result *answer),
			    void *context)
{
	struct lookup *lookup = lookups;

	require((str_eq(name, "a.test") && !is_denied) || str_eq(name, "b.test") ||
		str_eq(name, "proxy.test"));
	while (lookup->done)
		require(++lookup < lookups + ARRAY_LEN(lookups));
	*lookup = (struct lookup){ done, context };
	return lookup;
}

void resolver_cancel(struct lookup *lookup)
{
	require(lookup->done != NULL);
	lookup->done = NULL;
}

/* Each byte of text is one address. */
static void resolve(struct lookup *waiting, struct cursor text)
{
	struct lookup lookup = *waiting;
	struct lookup_result answer = { .failure = "no such name" };

	while (text.left > 0 && answer.count < RESOLVER_ADDRESSES_MAX) {
		struct resolved_address *candidate = &answer.candidates[answer.count++];
		uint8_t kind = fuzz_u8(&text);

		address_parse(kind == 'r'   ? RESTRICTED
			      : kind == 'c' ? CLOSED
					    : PUBLIC,
			      &candidate->address);
		candidate->restriction = kind == 'r' ? "a private address" : NULL;
	}
	waiting->done = NULL;
	if (lookup.done)
		lookup.done(lookup.context, &answer);
}

static bool is_of_a_test(uint16_t port)
{
	return port == PORT_HTTP || port == PORT_HTTPS;
}

bool far_accepts(const struct address *address, uint16_t port)
{
	struct address_text to = address_text(address);

	if (port == 22)
		require(str_eq(to.text, NAMED_IN_A_RULE));
	else if (port != PROXY_PORT)
		require((is_of_a_test(port) ? !is_denied : port == 8080) &&
			(str_eq(to.text, PUBLIC) || str_eq(to.text, CLOSED)));
	return !str_eq(to.text, CLOSED);
}

static void load_policy(void)
{
	AUTO(msg_free) struct msg msg = { 0 };

	msg_add(&msg, "task", "t");
	msg_add_list(&msg, "rule",
		     ARGV(is_denied ? "-a.test" : "+a.test", "+b.test:8080", "+c.test",
			  "+c.test:8081", "+192.0.2.1:22"));
	msg_add(&msg, "http_proxy", "http://user:password@proxy.test:3128");
	msg_add(&msg, "https_proxy", "http://user:password@proxy.test:3128");
	msg_add(&msg, "no_proxy", "a.test,b.test," NAMED_IN_A_RULE);
	policy_load(&streams.policy, &msg);
}

static void change_policy(void)
{
	is_denied = !is_denied;
	load_policy();
	streams_recheck(&streams);
	for (size_t i = 0; i < far_servers.len; i++)
		if (is_denied && is_of_a_test(far_servers.items[i].port))
			require(far_is_cut_off(&far_servers.items[i]));
}

static void time_out(void)
{
	struct stream *stream;

	LIST_FOREACH(stream, &streams.all, entry)
		if (event_pending(stream->timer, EV_TIMEOUT, NULL))
			event_active(stream->timer, EV_TIMEOUT, 0);
}

void far_own_step(char letter, unsigned pick, struct cursor text)
{
	int sock = letter == 'N' ? far_add_guest() : -1;

	if (sock >= 0)
		streams_add(&streams, sock);
	else if (letter == 'R')
		resolve(&lookups[pick % ARRAY_LEN(lookups)], text);
	else if (letter == 'T')
		time_out();
	else if (letter == 'P')
		change_policy();
}

/* As far as it is plain HTTP. */
static void check_requests(struct buf *received)
{
	AUTO(http_free) struct http_message request = { 0 };
	AUTO(buf_free) struct buf body = { 0 };
	struct err err;

	do {
		http_reset(&request, HTTP_REQUEST);
		if (http_read_head(&request, received, &err) <= 0)
			return;
		require(headers_count(&request.headers, "Host") == 1 &&
			str_after(headers_get(&request.headers, "Host"), "a.test"));
		require(!headers_get(&request.headers, "Proxy-Authorization"));
	} while (!request.parser.upgrade && http_copy_body(&request, received, &body, &err) > 0);
}

/* What the host's proxy is asked for, up to a tunnel's start. Only c.test goes by it. */
static void check_proxied(struct buf *received)
{
	AUTO(http_free) struct http_message request = { 0 };
	AUTO(buf_free) struct buf body = { 0 };
	struct err err;

	do {
		const char *rest;

		http_reset(&request, HTTP_REQUEST);
		if (http_read_head(&request, received, &err) <= 0)
			return;
		rest = str_after(request.target.data, request.parser.method == HTTP_CONNECT
							      ? "c.test"
							      : "http://c.test");
		require(rest && (*rest == '/' || *rest == ':'));
		require(request.parser.method != HTTP_TRACE);
	} while (!request.parser.upgrade && http_copy_body(&request, received, &body, &err) > 0);
}

void fuzz_one(struct cursor input)
{
	size_t open_fds = fuzz_open_fds();
	int link[2];

	streams = (struct streams){ .base = event_base_new(), .max = OPEN_STREAMS_MAX };
	require(socketpair(AF_UNIX, SOCK_STREAM, 0, link) == 0);
	reports_init(&streams.reports, streams.base, link[0]);
	is_denied = false;
	load_policy();
	far_play(streams.base, input);

	far_close_all(&far_guests);
	for (int round = 0; round < 2; round++) {
		far_close_all(&far_servers);
		far_settle(streams.base);
		time_out();
		far_settle(streams.base);
	}
	require(streams.count == 0);
	for (size_t i = 0; i < far_servers.len; i++)
		if (is_of_a_test(far_servers.items[i].port))
			check_requests(&far_servers.items[i].received);
		else if (far_servers.items[i].port == PROXY_PORT)
			check_proxied(&far_servers.items[i].received);

	far_forget_all();
	link_free(&streams.reports.link);
	policy_free(&streams.policy);
	event_base_free(streams.base);
	close(link[0]);
	close(link[1]);
	require(fuzz_open_fds() == open_fds);
}

#define STEP(text) text FAR_END_OF_STEP
#define ASK(line, rest) STEP("N0") STEP("S0" line " HTTP/1.1\r\n" rest)
#define GET(host) STEP("S0GET http://" host "/ HTTP/1.1\r\nHost: " host "\r\n\r\n")
#define ANSWER(rest) STEP("s0HTTP/1.1 " rest)
#define FOUND STEP("R0p")
#define OK ANSWER("200 OK\r\nContent-Length: 2\r\n\r\nhi")
#define CHUNKS "Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n"
#define HELLO                                                                                      \
	STEP("S0\x16\3\1\0\x3e\1\0\0\x3a\3\3"                                                      \
	     "0123456789abcdef0123456789abcdef"                                                    \
	     "\0\0\2\x13\1\1\0\0\x0f\0\0\0\x0b\0\x09\0\0\6a.test")

void fuzz_make_seeds(void)
{
	/* clang-format off */
	FUZZ_SEED(STEP("N0") GET("a.test") STEP("R0rcp") OK GET("a.test") OK GET("b.test:8080") FOUND
		  STEP("T0") STEP("T0"));
	FUZZ_SEED(STEP("N0") GET("a.test") STEP("R0r") STEP("N0") GET("a.test") STEP("R0")
		  STEP("N0") GET("d.test") STEP("N0") GET("a.test") STEP("P0") STEP("N0"));
	FUZZ_SEED(ASK("POST http://a.test/", "Host: a.test\r\n" CHUNKS) FOUND
		  ANSWER("100 Continue\r\n\r\n") ANSWER("200 OK\r\n" CHUNKS) STEP("H0"));
	FUZZ_SEED(ASK("PUT http://a.test/", "Host: a.test\r\nContent-Length: 204800\r\n\r\n") FOUND
		  STEP("d0") STEP("F0") STEP("d0") STEP("D0") ANSWER("200 OK\r\n\r\n") STEP("f0")
		  STEP("D0") STEP("c0"));
	FUZZ_SEED(ASK("GET http://a.test/", "Host: a.test\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n")
		  FOUND ANSWER("101 Go\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n") STEP("S0hi"));
	FUZZ_SEED(ASK("CONNECT a.test:443", "\r\n") FOUND HELLO STEP("s0hi") STEP("P0"));
	FUZZ_SEED(ASK("CONNECT a.test:80", "\r\n") FOUND
		  STEP("S0GET / HTTP/1.1\r\nHost: a.test\r\n\r\n") OK
		  STEP("S0GET / HTTP/1.1\r\nHost: d.test\r\n\r\n"));
	FUZZ_SEED(ASK("CONNECT c.test:443", "\r\n") FOUND ANSWER("200 OK\r\n\r\n") HELLO);
	FUZZ_SEED(ASK("CONNECT c.test:80", "\r\n") FOUND
		  STEP("S0GET / HTTP/1.1\r\nHost: c.test\r\n\r\n") OK);
	FUZZ_SEED(ASK("CONNECT c.test:8081", "\r\n") FOUND ANSWER("403 No\r\n\r\n") FOUND STEP("T0"));
	FUZZ_SEED(ASK("CONNECT c.test:8081", "\r\n") FOUND ANSWER("403 No\r\n\r\n") FOUND
		  STEP("S0GET / HTTP/1.1\r\nHost: c.test\r\n\r\n") OK GET("d.test"));
	FUZZ_SEED(STEP("N0") GET("c.test") FOUND OK GET("c.test") ANSWER("407 Who\r\n\r\n"));
	FUZZ_SEED(ASK("CONNECT " NAMED_IN_A_RULE ":22", "\r\n") STEP("s0hi") STEP("S0hi there")
		  STEP("H0") STEP("h0"));
	/* clang-format on */
}
