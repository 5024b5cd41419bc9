#include "bridge/request_filter/filter.h"
#include "bridge/request_filter/json_body.h"
#include "bridge/request_filter/json_rule.h"
#include "bridge/request_filter/route.h"
#include "tests/unit/support/test.h"

static void a_route_covers_only_what_it_spells(void **state)
{
	static const struct {
		const char *route, *method, *target;
		bool matches;
	} cases[] = {
		{ "POST /a", "POST", "/a", true },
		{ "POST /a", "POST", "/a?", true },
		{ "POST /a", "PUT", "/a", false },
		{ "POST /a", "POST", "/a/", false },
		{ "POST /a", "POST", "/ab", false },
		{ "POST /a", "POST", "/A", false },
		{ "POST /a", "POST", "/%61", false },
		{ "POST /a/b", "POST", "/a", false },
		{ "ANY /a unread", "PUT", "/a", true },
		{ "GET /m/*:go", "GET", "/m/x-1.5:go", true },
		{ "GET /m/*:go", "GET", "/m/x/y:go", false },
		{ "GET /m/*:go", "GET", "/m/x%2fy:go", false },
		{ "GET /m/*:go", "GET", "/m/x:other;:go", false },
		{ "GET /ab*ba", "GET", "/aba", false },
		{ "GET /a/**", "GET", "/a/b/%20", true },
		{ "GET /a/**", "GET", "/ab/c", false },
		{ "GET /a/**", "GET", "/a/b?key=k", false },
		{ "GET /a?x=1&y=*", "GET", "/a", true },
		{ "GET /a?x=1&y=*", "GET", "/a?y=2&x=1", true },
		{ "GET /a?x=1&y=*", "GET", "/a?x=1&key=k", false },
		{ "GET /a?x=1&y=*", "GET", "/a?y=1;key=k", false },
		{ "GET /a?**", "GET", "/a?$httpMethod=PUT", true },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		assert_ok(route_check(cases[i].route, &test_err));
		if (route_matches(cases[i].route, cases[i].method, cases[i].target) !=
		    cases[i].matches)
			fail_msg("%s, for %s", cases[i].route, cases[i].target);
	}
}

static void malformed_routes_and_rules_are_refused(void **state)
{
	(void)state;
	for (const char *const *route = ARGV("", "/a", "GET", "get /a", "GET a", "GET /a b");
	     *route; route++)
		assert_fails(route_check(*route, &test_err), "a method and a path");
	for (const char *const *route = ARGV("GET /**/a", "GET /a**", "GET /*a*", "GET /?a&**");
	     *route; route++)
		assert_fails(route_check(*route, &test_err), "one '*'");
	for (const char *const *rule =
		     ARGV("", "a.", "a..b", "=a", "a=", "a=b|", "a!", "a = b", "a.*.b", "a[].b");
	     *rule; rule++)
		assert_fails(json_rule_check(*rule, &test_err), "expected a rule");
	assert_fails(json_rule_check_place("a=b", &test_err), "names of fields");
}

/* Judges body by one rule, with what lies within "x.data" passed over. */
static int judge_bytes(const char *rule, struct buf *body)
{
	AUTO(request_filter_free) struct request_filter filter = { 0 };

	assert_ok(json_rule_check(rule, &test_err));
	strv_push(&filter.rules, rule);
	strv_push(&filter.limits, "it");
	strv_push(&filter.data, "x.data");
	return request_filter_check_body(&filter, "POST", "/a?k=private", body, &test_err);
}

/* In text, ' stands for ". */
static int judge(const char *rule, const char *text)
{
	AUTO(buf_free) struct buf body = { 0 };

	for (; *text; text++)
		buf_append(&body, *text == '\'' ? "\"" : text, 1);
	return judge_bytes(rule, &body);
}

static void a_rule_finds_a_field_however_it_is_written(void **state)
{
	static const char *const cases[][2] = {
		{ "mcp_servers", "{'mcp_servers': [{}]}" },
		{ "mcp_servers", "[{'a': {'mcpServers': 0}}]" },
		{ "mcp_servers", "{'MCP-Servers': ''}" },
		{ "mcp_servers", "{'mcp\\u005f\\u0073ervers': {}}" },
		{ "mcp_servers", "{'mcp_\\u017ferver\\u017f': {}}" },
		{ "a|b.c=web*|mcp", "{'b': [[{'c': 'WEB_1'}]]}" },
		{ "a|b.c=web*|mcp", "{'a': {'c': ['x', 'm\\u0063p']}}" },
		{ "a=b", "{'a': 'x', 'A': 'b'}" },
		{ "a=true", "{'a': true}" },
		{ "a=10", "{'a': 1e1}" },
		{ "a!=b|c*", "{'a': 'B'}" },
		{ "a!=b|c*", "{'a': 'b\\u0000x'}" },
		{ "a!=b|c*", "{'a': 1}" },
		{ "a!=b|c*", "{'a': [{'b': 1, 'd': {}}]}" },
		{ "url", "{'data': {'url': 1}}" },
		{ "url", "{'x': {'Data': {'url': 1}}}" },
		{ "url", "{'x': {'data': {}, 'url': 1}}" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_fails(judge(cases[i][0], cases[i][1]), "'lift: [it]'");
}

static void a_rule_finds_nothing_else(void **state)
{
	static const char *const cases[][2] = {
		{ "url", "" },
		{ "url", "{'a': 'url', 'urls': 1, 'ur': 1, 'b': '{\\'url\\': 1}'}" },
		{ "url", "{'url': null, 'a': {'url': []}}" },
		{ "url", "{'x': [{'data': {'a': {'url': 1}}}]}" },
		{ "a.b", "{'b': 1, 'a': {'c': {'b': 1}}}" },
		{ "a|b", "{'a|b': 1}" },
		{ "a!=b|c*", "{'a': ['b', 'cd', null, {'b': 1, 'd': null}]}" },
		{ "url", "{'text': '\\u0000', 'maximum': 18446744073709551615}" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_ok(judge(cases[i][0], cases[i][1]));
}

static void what_could_be_read_in_two_ways_is_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "{'url': 1, 'url': null}", "a name twice" },
		{ "{'url': 1, '\\u0075rl': null}", "a name twice" },
		{ "{'url\\u0000': 1}", "not JSON" },
		{ "{} {'url': 1}", "not JSON" },
		{ "{/* */}", "not JSON" },
		{ "{url: 1}", "not JSON" },
		{ "{'a': 1,}", "not JSON" },
		{ "\xef\xbb\xbf{}", "not JSON" },
		{ "'{}'", "not JSON" },
		{ "{'a': '\\", "not JSON" },
		{ "{'\xc1\xb5rl': 1}", "not UTF-8" },
	};
	AUTO(buf_free) struct buf body = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		assert_fails(judge("url", cases[i][0]), cases[i][1]);
		assert_contains(test_err.text, "'requests: [\"POST /a?** unread\"]'");
	}
	buf_append(&body, "[1\0]", 4);
	assert_fails(judge_bytes("url", &body), "not JSON");
}

static void half_a_surrogate_pair_is_replaced(void **state)
{
	AUTO(buf_free) struct buf body = { 0 };

	(void)state;
	buf_puts(&body, "[\"\\ud83d\\uD83D\\uDE00\\ude00\\\\ud83d\\\"\\ud83d\"]");
	assert_ok(judge_bytes("url", &body));
	assert_string_equal(body.data, "[\"\\ufffd\\uD83D\\uDE00\\ufffd\\\\ud83d\\\"\\ufffd\"]");
}

static void depth_and_values_are_limited(void **state)
{
	AUTO(buf_free) struct buf body = { 0 };

	(void)state;
	for (int i = 0; i <= JSON_PARSER_MAX_DEPTH; i++)
		buf_puts(&body, "[");
	assert_fails(judge_bytes("url", &body), "too deeply");
	for (int i = 0; i < JSON_BODY_VALUES_MAX; i++)
		buf_puts(&body, "0,");
	assert_fails(judge_bytes("url", &body), "more than 1000000 values");
}

static void advice_holds_only_a_plain_path(void **state)
{
	AUTO(request_filter_free) struct request_filter filter = { 0 };

	(void)state;
	assert_int_equal(request_filter_check_head(&filter, "PUT", "/b", &test_err), 0);
	strv_push(&filter.routes, "GET /a");
	assert_fails(request_filter_check_head(&filter, "PUT", "/b", &test_err), "[\"PUT /b\"]");
	assert_fails(request_filter_check_head(&filter, "PUT", "/**", &test_err),
		     "its route under");
	assert_fails(request_filter_check_head(&filter, "PUT", "/\"],lift:[all", &test_err),
		     "its route under");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_route_covers_only_what_it_spells),
		cmocka_unit_test(malformed_routes_and_rules_are_refused),
		cmocka_unit_test(a_rule_finds_a_field_however_it_is_written),
		cmocka_unit_test(a_rule_finds_nothing_else),
		cmocka_unit_test(what_could_be_read_in_two_ways_is_refused),
		cmocka_unit_test(half_a_surrogate_pair_is_replaced),
		cmocka_unit_test(depth_and_values_are_limited),
		cmocka_unit_test(advice_holds_only_a_plain_path),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
