/* Which requests get a mirror's login, and what the guest sees of the answers. No sockets. */
#include "bridge/broker/page.h"
#include "bridge/broker/request.h"
#include "common/base/str.h"
#include "tests/unit/support/test.h"

#define LOCAL "127.0.0.1:20000"
#define TOKEN "token-0123456789"

static struct mirrors mirrors;

static void lend(const char *group, enum mirror_kind kind, const char *url)
{
	AUTO(msg_free) struct msg msg = { 0 };

	msg_add(&msg, "group", group);
	msg_add_u64(&msg, "kind", kind);
	msg_add(&msg, "url", url);
	msg_add(&msg, "local", "http://" LOCAL);
	msg_add(&msg, "header", "Authorization");
	msg_add(&msg, "login", "Bearer " TOKEN);
	msg_add(&msg, "secrets", TOKEN "\nshort");
	assert_ok(mirrors_read(&mirrors, &msg, &test_err));
}

static void set_rules(const char *const *texts)
{
	AUTO(strv_free) struct strv list = { 0 };

	strv_extend(&list, texts);
	net_rules_free(&mirrors.rules);
	assert_true(net_rules_parse(&list, &mirrors.rules));
}

static int setup(void **state)
{
	(void)state;
	lend("@npm", MIRROR_PAGES, "https://own.test/npm/");
	lend("@cargo", MIRROR_CARGO, "https://own.test/npm/cargo/");
	lend("@docker", MIRROR_REGISTRY, "https://own.test/v2/");
	set_rules(ARGV("+@npm", "+@cargo", "+@docker"));
	return 0;
}

static int teardown(void **state)
{
	(void)state;
	mirrors_free(&mirrors);
	return 0;
}

#define mirror_test(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

/* The group whose login the request would carry, or "refused". */
static const char *group_for(const char *line, const char *host)
{
	AUTO(request_free) struct request request;
	AUTO(buf_free) struct buf text = { 0 };
	const struct mirror *mirror = NULL;

	request_init(&request);
	request.takes_url = true;
	buf_printf(&text, "%s HTTP/1.1\r\nHost: %s\r\n\r\n", line, host);
	if (request_feed(&request, &text, &test_err) == 0)
		mirror = mirrors_choose(&mirrors, &request.http, &test_err);
	return mirror ? mirror->group : "refused";
}

static void only_downloads_below_a_mirrors_path_pass(void **state)
{
	static const char *const cases[][2] = {
		{ "GET /npm/@own%2fa", "@npm" },
		{ "HEAD /npm/auth/-/auth-1.0.0.tgz", "@npm" },
		{ "GET /npm/@a/user-event/-/user-event-1.0.0.tgz", "@npm" },
		{ "GET http://" LOCAL "/npm/a", "@npm" },
		{ "GET /npm/cargo/config.json", "@cargo" },
		{ "GET /v2/", "@docker" },
		{ "GET /v2/a/b/blobs/sha256:00?ns=docker.io", "@docker" },
		{ "GET /v2/a/tags/list", "@docker" },
		{ "PUT /npm/a", "refused" },
		{ "POST /v2/a/blobs/uploads/", "refused" },
		{ "GET /npm", "refused" },
		{ "GET /npm-other/a", "refused" },
		{ "GET /npm/%2e%2e/admin", "refused" },
		{ "GET http://" LOCAL, "refused" },
		{ "GET /npm/auth/own", "refused" },
		{ "GET /npm/-/user/", "refused" },
		{ "GET /npm/-/user/org.couchdb.user:me", "refused" },
		{ "GET /npm//-;a/NPM/v1/%2574okens", "refused" },
		{ "GET /npm/api/v1/api_key.json", "refused" },
		{ "GET /v2/token?scope=repository:a:push", "refused" },
		{ "GET /v2/_catalog", "refused" },
		{ "GET /v2/a:pull,push/manifests/1", "refused" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		if (!str_eq(group_for(cases[i][0], LOCAL), cases[i][1]))
			fail_msg("%s: expected %s", cases[i][0], cases[i][1]);
	assert_string_equal(group_for("GET /npm/a", "localhost:20000"), "@npm");
	assert_string_equal(group_for("GET /npm/a", "127.0.0.1:20001"), "refused");
	assert_string_equal(group_for("GET /npm/a", "other.test:20000"), "refused");
	assert_string_equal(group_for("GET /npm/a", LOCAL "\r\nContent-Length: 1"), "refused");
}

static void the_latest_rule_decides_and_only_a_group_lends(void **state)
{
	(void)state;
	set_rules(ARGV("+@npm", "-*.test"));
	assert_string_equal(group_for("GET /npm/a", LOCAL), "refused");
	set_rules(ARGV("-own.test", "+@npm"));
	assert_string_equal(group_for("GET /npm/a", LOCAL), "@npm");
	set_rules(ARGV("-@npm", "+own.test"));
	assert_string_equal(group_for("GET /npm/a", LOCAL), "refused");
}

static void learn(const char *config)
{
	AUTO(buf_free) struct buf text = { 0 };

	buf_puts(&text, config);
	mirror_learn_crate_path(mirrors.items[1], &text);
}

static void a_cargo_index_names_its_crates_path(void **state)
{
	(void)state;
	learn("{\"dl\": \"https://other.test/crates\"}");
	assert_string_equal(group_for("GET /crates/a/1/download", LOCAL), "refused");
	learn("{\"dl\": \"https://own.test:443/crates\"}");
	assert_string_equal(group_for("GET /crates/a/1/download", LOCAL), "@cargo");
	assert_string_equal(group_for("GET /crates-admin", LOCAL), "refused");
	learn("{\"dl\": \"https://own.test/dl/{crate}-{version}.crate\"}");
	assert_string_equal(group_for("GET /dl/a-1.crate", LOCAL), "@cargo");
}

static void assert_page(const char *head, const char *body, const char *expected)
{
	AUTO(buf_free) struct buf out = { 0 };
	AUTO(page_free) struct page page = { .out = &out };
	AUTO(http_free) struct http_message answer = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	http_reset(&answer, HTTP_RESPONSE);
	buf_puts(&text, head);
	assert_int_equal(http_read_head(&answer, &text, &test_err), 1);
	page_send_head(&page, mirrors.items[0], "Bearer second-0123456789", &answer);
	buf_puts(&text, body);
	page_send_body(&page, &text, true);
	assert_string_equal(str_after(out.data, "HTTP/1.1 "), expected);
}

static void links_lead_back_but_packages_stay_as_they_are(void **state)
{
	(void)state;
	assert_page("HTTP/1.1 200 OK\r\nContent-Type: a/b+json\r\nContent-Length: 40\r\n\r\n",
		    "http:\\/\\/own.test\\/a https://own.test.b/",
		    "200 From the mirror\r\nContent-Type: a/b+json\r\nTransfer-Encoding: "
		    "chunked\r\n\r\n"
		    "2f\r\nhttp:\\/\\/" LOCAL "\\/a https://own.test.b/\r\n0\r\n\r\n");
	assert_page("HTTP/1.1 302 " TOKEN
		    "\r\nLocation: https://own.test:443/npm/a\r\nSet-Cookie: a\r\n"
		    "ETag: second-0123456789\r\nContent-Length: 40\r\n\r\n",
		    "https://own.test/ short " TOKEN,
		    "302 From the mirror\r\nLocation: http://" LOCAL
		    "/npm/a\r\nETag: *****************\r\n"
		    "Content-Length: 40\r\n\r\nhttps://own.test/ short ****************");
}

static void a_rewrite_does_not_depend_on_where_pieces_end(void **state)
{
	const char *text = "aab" TOKEN TOKEN "abab";

	(void)state;
	for (size_t len = 1; len <= strlen(text); len++) {
		AUTO(rewrite_free) struct rewrite rewrite = { 0 };
		AUTO(buf_free) struct buf out = { 0 };

		rewrite_add_mask(&rewrite, TOKEN);
		rewrite_add(&rewrite, "ab", "-ab-");
		for (size_t at = 0; at < strlen(text); at += len) {
			AUTO(buf_free) struct buf piece = { 0 };

			buf_append(&piece, text + at, strnlen(text + at, len));
			(at + len < strlen(text) ? rewrite_piece : rewrite_last_piece)(&rewrite,
										       &piece);
			buf_puts(&out, piece.data);
		}
		assert_string_equal(out.data, "a-ab-********************************-ab--ab-");
	}
}

static int ask(const char *challenge, const char *refresh_token, struct token_request *out)
{
	return registry_ask_for_token("https://own.test", challenge, "a/b", refresh_token, out,
				      &test_err);
}

static void a_token_is_asked_for_with_pull_scope_only(void **state)
{
	const char *challenge = "Bearer scope=\"repository:a/b:pull,push\", service=\"a&scope=b\","
				"realm=\"https://auth.test:5001/token\"";
	AUTO(token_request_free) struct token_request plain = { 0 };
	AUTO(token_request_free) struct token_request refreshing = { 0 };
	AUTO(token_request_free) struct token_request refused = { 0 };

	(void)state;
	assert_ok(ask(challenge, "", &plain));
	assert_string_equal(plain.origin, "https://auth.test:5001");
	assert_string_equal(plain.text.data, "GET /token?client_id=vmrun&service=a%26scope%3Db"
					     "&scope=repository%3Aa%2Fb%3Apull HTTP/1.1\r\n\r\n");
	assert_ok(ask(challenge, "a+b", &refreshing));
	assert_non_null(str_after(refreshing.text.data, "POST /token HTTP/1.1\r\n"));
	assert_true(str_ends_with(refreshing.text.data,
				  "%3Apull&grant_type=refresh_token&refresh_token=a%2Bb"));
	assert_fails(ask("Bearer realm=\"http://auth.test/\"", "", &refused),
		     "no https token server");
	assert_fails(ask("Bearer service=a", "", &refused), "no https token server");
	assert_fails(ask("Bearer realm=\"https://auth.test/?scope=a\"", "", &refused), "malformed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		mirror_test(only_downloads_below_a_mirrors_path_pass),
		mirror_test(the_latest_rule_decides_and_only_a_group_lends),
		mirror_test(a_cargo_index_names_its_crates_path),
		mirror_test(links_lead_back_but_packages_stay_as_they_are),
		cmocka_unit_test(a_rewrite_does_not_depend_on_where_pieces_end),
		cmocka_unit_test(a_token_is_asked_for_with_pull_scope_only),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
