/*
 * The broker's clients on their real loop and the real libcurl, less TLS, between guests and
 * upstreams that do as the input says. An upstream reads only whole heads with its own key, and
 * only requests that its filter allows. No guest gets a key, and every client ends once its guest
 * has gone.
 *
 * Beside the steps of far.h: a (N)ew guest, of either secret, or of the (M)irrors; an upstream
 * echoes half of its (k)ey; a (P)olicy that denies the mirrors' server.
 */
#include <inttypes.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>

#include "bridge/broker/client.h"
#include "bridge/http/message.h"
#include "tests/fuzz/far.h"

#define KEY_LEN 16

/* Each is also its upstream's port, less one. */
enum {
	OPEN,
	FILTERED,
	SECRETS,
	MIRRORS = SECRETS, /* their proxy, so that no name in an answer is ever looked up */
	KEYS
};

static struct upstream upstreams[SECRETS];
static char keys[KEYS][KEY_LEN + 1];
static struct clients clients;

/* The linker puts the first in the way of the broker's calls to the second. */
CURLMcode add_without_tls(CURLM *multi, CURL *easy) __asm__("__wrap_curl_multi_add_handle");
CURLMcode add_as_it_is(CURLM *multi, CURL *easy) __asm__("__real_curl_multi_add_handle");

CURLMcode add_without_tls(CURLM *multi, CURL *easy)
{
	require(curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http") == CURLE_OK);
	return add_as_it_is(multi, easy);
}

static void set_up(void)
{
	struct request_filter *filter = &upstreams[FILTERED].filter;

	signal(SIGPIPE, SIG_IGN);
	require(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);
	for (int i = 0; i < SECRETS; i++)
		upstreams[i] = (struct upstream){
			.name = xstrdup("model"),
			.url = xasprintf("http://127.0.0.1:%d/base", i + 1),
			.header = xstrdup("X-Key"),
			.prefix = xstrdup(""),
			.key = keys[i],
			.proxy = xstrdup(""),
			.no_proxy = xstrdup(""),
		};
	strv_extend(&filter->routes, ARGV("POST /json/*?a=*", "PUT /raw/** unread"));
	strv_extend(&filter->rules, ARGV("url", "tools.type!=own"));
	strv_extend(&filter->limits, ARGV("fetch", "tools"));
	strv_push(&filter->data, "data");
}

/* From the input's hash, so that no input can hold them. */
static void choose_keys(struct cursor input)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	while (input.left > 0)
		hash = (hash ^ fuzz_u8(&input)) * UINT64_C(0x100000001b3);
	for (int i = 0; i < KEYS; i++, hash = hash * 3 + 1)
		snprintf(keys[i], sizeof(keys[i]), "%016" PRIx64, hash);
}

static void lend(const char *group, enum mirror_kind kind, const char *url)
{
	AUTO_FREE char *proxy = xasprintf("http://127.0.0.1:%d", MIRRORS + 1);
	AUTO(msg_free) struct msg msg = { 0 };
	struct err err;

	msg_add(&msg, "group", group);
	msg_add_u64(&msg, "kind", kind);
	msg_add(&msg, "url", url);
	msg_add(&msg, "local", "http://m");
	msg_add(&msg, "header", "X-Key");
	msg_add(&msg, "login", keys[MIRRORS]);
	msg_add(&msg, "secrets", keys[MIRRORS]);
	msg_add(&msg, "proxy", proxy);
	require(mirrors_read(&clients.mirrors, &msg, &err) == 0);
	require(net_rules_add(&clients.mirrors.rules, group, true, &err) == 0);
}

static void deny_mirrors(void)
{
	struct err err;

	require(net_rules_add(&clients.mirrors.rules, "own.test", false, &err) == 0);
	clients_end_downloads(&clients, NULL);
}

bool far_accepts(const struct address *address, uint16_t port)
{
	require(str_eq(address_text(address).text, "127.0.0.1") && port >= 1 && port <= KEYS);
	return true;
}

static void echo_half(struct far *server, unsigned pick)
{
	const char *half = keys[server->port - 1] + (pick % 2 ? KEY_LEN / 2 : 0);

	buf_append(&server->unsent, half, KEY_LEN / 2);
}

void far_own_step(char letter, unsigned pick, struct cursor text)
{
	int sock = letter == 'N' || letter == 'M' ? far_add_guest() : -1;

	(void)text;
	if (sock >= 0)
		clients_add(&clients, letter == 'N' ? &upstreams[pick % SECRETS] : NULL, sock);
	else if (letter == 'P')
		deny_mirrors();
	else if (letter == 'k' && far_servers.len > 0)
		echo_half(far_pick(&far_servers, 0), pick);
}

static bool has_key(const struct buf *bytes, int secret)
{
	return memmem(buf_str(bytes), bytes->len, keys[secret], KEY_LEN);
}

static bool has_any_key(const struct buf *bytes)
{
	return has_key(bytes, OPEN) || has_key(bytes, FILTERED) || has_key(bytes, MIRRORS);
}

/* A Cargo index may name any path of its own server, and a registry any token server. */
static void check_download(const struct http_message *request)
{
	const char *url = request->target.data;

	require(request->parser.method == HTTP_GET || request->parser.method == HTTP_HEAD);
	require(request->framing == HTTP_BODY_NONE && !headers_get(&request->headers, "Range"));
	require(str_after(url, "http://own.test/npm/") || str_after(url, "http://own.test/v2/") ||
		str_after(url, "http://crates.test/") || strstr(url, "client_id=vmrun"));
}

/* The filter's rules, spelt out. */
static void check_json(json_t *value, bool is_tool)
{
	const char *name;
	json_t *item;
	size_t i;

	json_array_foreach(value, i, item)
		check_json(item, is_tool);
	json_object_foreach(value, name, item) {
		require(strcasecmp(name, "url") != 0 || json_is_null(item) || json_is_array(item));
		if (is_tool && str_eq(name, "type") && json_is_string(item))
			require(str_eq(json_string_value(item), "own"));
		if (!str_eq(name, "data"))
			check_json(item, str_eq(name, "tools"));
	}
}

static void check_filtered(const struct http_message *request, const struct buf *body,
			   bool is_whole)
{
	const char *name = str_after(request->target.data, "/base/json/");
	size_t flags = JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL;
	json_auto_t *root = NULL;

	if (request->parser.method == HTTP_PUT && str_after(request->target.data, "/base/raw/"))
		return;
	require(request->parser.method == HTTP_POST && name && !strpbrk(name, "/%;"));
	require(request->framing != HTTP_BODY_CHUNKED);
	require(!headers_get(&request->headers, "Content-Encoding"));
	require(headers_count(&request->headers, "Content-Type") == 1 &&
		str_eq(headers_get(&request->headers, "Content-Type"), "application/json"));
	if (!is_whole || body->len == 0)
		return;
	root = json_loadb(body->data, body->len, flags, NULL);
	require(root != NULL);
	check_json(root, false);
}

/* Returns whether another request may follow. */
static bool check_request(struct buf *received, int secret)
{
	AUTO(http_free) struct http_message request = { 0 };
	AUTO(buf_free) struct buf body = { 0 };
	struct err err;
	int status;

	http_reset(&request, HTTP_REQUEST);
	status = http_read_head(&request, received, &err);
	/* The fields that the broker adds may take it over this reader's limit. */
	require(status >= 0 || request.headers.names.len >= HTTP_HEADERS_MAX);
	if (status <= 0)
		return false;
	if (secret == MIRRORS) {
		check_download(&request);
		return true;
	}
	require(str_after(request.target.data, "/base/") && !request.parser.upgrade);
	require(headers_count(&request.headers, "X-Key") == 1 &&
		str_eq(headers_get(&request.headers, "X-Key"), keys[secret]));
	request.unchunk = true;
	status = http_copy_body(&request, received, &body, &err);
	require(status >= 0 && !has_key(&body, secret));
	if (secret == FILTERED)
		check_filtered(&request, &body, status > 0);
	return status > 0;
}

/* As they are, and with the chunks of their bodies joined. */
static void check_responses(struct buf *received)
{
	AUTO(http_free) struct http_message response = { 0 };
	struct err err;
	int status = 1;

	require(!has_any_key(received));
	while (status > 0) {
		AUTO(buf_free) struct buf body = { 0 };

		http_reset(&response, HTTP_RESPONSE);
		response.unchunk = true;
		status = http_read_head(&response, received, &err);
		if (status > 0)
			status = http_copy_body(&response, received, &body, &err);
		require(!has_any_key(&body));
	}
}

static void serve(struct event_base *base, int link, struct cursor input)
{
	AUTO(pool_close) struct pool pool = { 0 };
	struct err err;

	require(pool_open(&pool, base, &err) == 0);
	clients = (struct clients){ .pool = &pool };
	link_init(&clients.link, base, link);
	lend("@npm", MIRROR_PAGES, "http://own.test/npm/");
	lend("@docker", MIRROR_REGISTRY, "http://own.test/v2/");
	lend("@cargo", MIRROR_CARGO, "http://crates.test/index/");
	far_play(base, input);
	far_close_all(&far_guests);
	far_settle(base);
	require(clients.count == 0);
	clients_free(&clients);
	link_free(&clients.link);
}

void fuzz_one(struct cursor input)
{
	size_t open_fds = fuzz_open_fds();
	struct event_base *base = event_base_new();
	int link[2];

	if (!upstreams[0].name)
		set_up();
	choose_keys(input);
	require(socketpair(AF_UNIX, SOCK_STREAM, 0, link) == 0);
	serve(base, link[0], input);
	far_close_all(&far_servers);
	for (struct far *far = far_servers.items; far < far_servers.items + far_servers.len; far++)
		while (check_request(&far->received, far->port - 1))
			continue;
	for (size_t i = 0; i < far_guests.len; i++)
		check_responses(&far_guests.items[i].received);

	far_forget_all();
	event_base_free(base);
	close(link[0]);
	close(link[1]);
	require(fuzz_open_fds() == open_fds);
}

#define STEP(text) text FAR_END_OF_STEP
#define ASK(line, rest) STEP("S0" line " HTTP/1.1\r\n" rest)
#define ANSWER(rest) STEP("s0HTTP/1.1 " rest)
#define OK ANSWER("200 OK\r\nContent-Length: 2\r\n\r\nhi")
#define CHUNKED "Transfer-Encoding: chunked\r\n\r\n"
#define JSON(len, text) ASK("POST /json/m?a=1", "Content-Length: " len "\r\n\r\n" text)
#define FETCH(path) ASK("GET " path, "Host: m\r\nIf-None-Match: a\r\n\r\n")
#define KEY STEP("k0") STEP("k1")
#define TO_THE_END(text) ANSWER("200 OK\r\nContent-Type: text/html\r\n\r\n" text)
#define CHALLENGE(text) ANSWER("401 No\r\nWWW-Authenticate: " text "\r\nConnection: close\r\n\r\n")

void fuzz_make_seeds(void)
{
	/* clang-format off */
	FUZZ_SEED(STEP("N0") ASK("GET /a", "X-Key: fake\r\n\r\n") OK ASK("HEAD /", "\r\n")
		  ANSWER("204 No\r\n\r\n") ASK("GET /", "Connection: close\r\n\r\n") STEP("c0"));
	FUZZ_SEED(STEP("N0") ASK("GET /", "\r\n") ANSWER("401 ") STEP("k0") STEP("k1")
		  STEP("s0\r\nEcho: ") STEP("k0") STEP("k1") STEP("s0\r\n" CHUNKED "8\r\n") STEP("k0")
		  STEP("s0\r\n8\r\n") STEP("k1") STEP("s0\r\n0\r\n\r\n"));
	FUZZ_SEED(STEP("N0") ASK("POST /", "Expect: 100-continue\r\n" CHUNKED) STEP("S02\r\nhi\r\n")
		  ANSWER("103 Soon\r\n\r\n") STEP("S00\r\n\r\n") ANSWER("200 OK\r\n\r\nhi") STEP("h0"));
	FUZZ_SEED(STEP("N0") ASK("PUT /", "Content-Length: 9\r\n\r\nab") OK STEP("N0")
		  ASK("PUT /", "Content-Length: 9\r\n\r\nab") ANSWER("413 Big\r\n" CHUNKED "0\r\n\r\n")
		  STEP("N0") ASK("GET /", "\r\n") ANSWER("200 OK\r\nContent-Encoding: gzip\r\n\r\n"));
	FUZZ_SEED(STEP("N1") ASK("PUT /raw/a", "Content-Length: 204800\r\n\r\n") STEP("d0") STEP("F0")
		  STEP("d0") STEP("D0") ANSWER("200 OK\r\n\r\n") STEP("f0") STEP("D0") STEP("H0"));
	FUZZ_SEED(STEP("N1") JSON("44", "{\"tools\":[{\"type\":\"own\"}],\"data\":{\"url\":1}} ") OK
		  JSON("30", "{\"tools\":{\"type\":[1,true,{}]}}") STEP("N1")
		  JSON("26", "[\"\\ud83d\",{\"\\u0075rl\":\"\"}]"));
	FUZZ_SEED(STEP("N1") ASK("POST /json/m", "Content-Type: a/b\r\n" CHUNKED "1\r\n[\r\n")
		  STEP("S01\r\n]\r\n0\r\n\r\n") OK ASK("GET /json/m?b", "\r\n") STEP("N1")
		  ASK("POST /json/", "Content-Encoding: br\r\n\r\n"));
	FUZZ_SEED(STEP("M0") FETCH("/npm/a") TO_THE_END("https:\\/\\/own.test:80\\/a") KEY STEP("c0")
		  FETCH("/npm/b") ANSWER("302 Go\r\nLocation: http://own.test/") KEY
		  STEP("s0\r\nContent-Length: 16\r\n\r\n") KEY FETCH("/npm/c") STEP("P0"));
	FUZZ_SEED(STEP("M0") FETCH("/v2/a/blobs/b") CHALLENGE("Basic")
		  CHALLENGE("Bearer realm=\"http://auth.test/t?a\",service=b")
		  TO_THE_END("{\"token\":\"") KEY STEP("s0\"}") STEP("c0") TO_THE_END("") KEY STEP("c0"));
	FUZZ_SEED(STEP("M0") FETCH("/v2/") CHALLENGE("Basic") CHALLENGE("Basic") OK FETCH("/v2/token"));
	FUZZ_SEED(STEP("M0") FETCH("/index/config.json")
		  TO_THE_END("{\"dl\":\"http://crates.test/dl\",\"auth-required\":true}") STEP("c0")
		  FETCH("/dl/a") STEP("D0") TO_THE_END("") STEP("f0") STEP("D0") STEP("c0"));
	/* clang-format on */
}
