/* What the shipped presets' secrets let through, on the functions that decide. */
#include "tests/unit/support/test.h"
#include "vmrun/task/agent/preset.h"

#define PASSES NULL
#define UNLISTED "requests"

static const struct places places = { .config = (char[]){ "." } };
static struct secret_list found;
static const struct secret *secret;

/* Sets secret, as a task of that agent would get it under the user's definition. */
static int resolve(const char *agent, const char *name, const char *definition)
{
	AUTO_FREE char *config =
		definition ? xasprintf("secrets: {%s: {%s}}", name, definition) : NULL;
	AUTO(settings_free) struct settings settings = { 0 };
	AUTO(preset_free) struct preset preset = { 0 };

	test_write("config.yaml", config ?: "");
	secret_list_free(&found);
	if ((agent && preset_read(&places, agent, &preset, &test_err) < 0) ||
	    settings_add_user_file(&settings, &places, &test_err) < 0 ||
	    secret_resolve(&settings, &places, name, &preset.settings.secrets, &found, &test_err) <
		    0)
		return -1;
	secret = found.items;
	return 0;
}

/* In text, ' stands for ". */
static int post(const char *target, const char *text)
{
	int verdict = request_filter_check_head(&secret->filter, "POST", target, &test_err);
	AUTO(buf_free) struct buf body = { 0 };

	for (; *text; text++)
		buf_append(&body, *text == '\'' ? "\"" : text, 1);
	if (verdict <= 0)
		return verdict;
	return request_filter_check_body(&secret->filter, "POST", target, &body, &test_err);
}

struct example {
	const char *limit, *target, *body;
};

/* Each refusal must name a setting, and that setting alone must lift it. */
static void try_examples(const char *agent, const char *name, const struct example *example)
{
	for (; example->target; example++) {
		AUTO_FREE char *advice = NULL;

		assert_ok(resolve(agent, name, NULL));
		if (example->limit) {
			assert_fails(post(example->target, example->body), "give the secret '");
			advice = xstrdup(strstr(test_err.text, "secret '") + strlen("secret '"));
			*strrchr(advice, '\'') = '\0';
			assert_contains(advice, example->limit);
			assert_ok(resolve(agent, name, advice));
		}
		assert_ok(post(example->target, example->body));
	}
}

#define MESSAGES "/v1/messages?beta=true"
#define BLOCK(json) "{'messages': [{'content': [" json "]}]}"
#define MCP_SERVER "{'mcp_servers': [{'type': 'url', 'url': 'https://a.test'}]}"

static void anthropic_contacts_nobody(void **state)
{
	static const struct example examples[] = {
		{ PASSES, "/v1/messages",
		  "{'tools': [{'name': 'web_fetch', 'input_schema': {'properties': {'mcp_servers': "
		  "{}}}}, {'type': 'custom'}, {'type': 'tool_search_tool_regex_20251119'}]}" },
		{ PASSES, "/v1/messages/count_tokens?beta=true",
		  BLOCK("{'type': 'tool_use', 'input': {'source': {'type': 'url'}}}") },
		{ PASSES, MESSAGES, BLOCK("{'type': 'image', 'source': {'type': 'base64'}}") },
		{ "remote-mcp", MESSAGES, MCP_SERVER },
		{ "web-search", MESSAGES, "{'tools': [{'type': 'web_search_20250305'}]}" },
		{ "url-fetch", MESSAGES, "{'tools': [{'type': 'web_fetch_20260318'}]}" },
		{ "url-fetch", MESSAGES,
		  BLOCK("{'type': 'tool_addition', 'tool': {'definition': {'type': "
			"'web_fetch_20260318'}}}") },
		{ "url-fetch", MESSAGES,
		  BLOCK("{'type': 'tool_result', 'content': [{'type': 'document', 'source': "
			"{'type': 'url', 'url': 'https://a.test'}}]}") },
		{ "vendor-tools", MESSAGES, "{'tools': [{'type': 'code_execution_20250825'}]}" },
		{ "vendor-tools", MESSAGES, "{'tools': [{'type': 'not_invented_yet'}]}" },
		{ UNLISTED, "/v1/files", "" },
		{ UNLISTED, "/v1/messages/batches", "{}" },
		{ "unread", MESSAGES, "--boundary" },
		{ 0 },
	};

	(void)state;
	try_examples("claude", "anthropic", examples);
	try_examples("opencode", "anthropic", examples);
}

static void openai_contacts_nobody(void **state)
{
	static const struct example examples[] = {
		{ PASSES, "/responses",
		  "{'input': [{'tools': [{'type': 'namespace', 'tools': [{'type': 'custom'}, "
		  "{'type': 'function', 'parameters': {'properties': {'image_url': {}}}}]}]}]}" },
		{ PASSES, "/responses/compact",
		  "{'input': [{'content': [{'image_url': 'data:image/png;base64,AA=='}]}]}" },
		{ "remote-mcp", "/responses", "{'tools': [{'type': 'mcp', 'server_url': 'x'}]}" },
		{ "remote-mcp", "/responses",
		  "{'input': [{'type': 'additional_tools', 'tools': [{'type': 'mcp'}]}]}" },
		{ "web-search", "/responses", "{'tools': [{'type': 'web_search_preview'}]}" },
		{ "url-fetch", "/responses",
		  "{'input': [{'output': [{'image_url': 'https://a'}]}]}" },
		{ "url-fetch", "/responses",
		  "{'input': [{'content': [{'file_url': 'https://a'}]}]}" },
		{ "vendor-tools", "/responses", "{'tools': [{'type': 'shell'}]}" },
		{ "vendor-tools", "/responses", "{'prompt': {'id': 'pmpt_1'}}" },
		{ UNLISTED, "/files", "" },
		{ UNLISTED, "/alpha/search", "{}" },
		{ 0 },
	};

	(void)state;
	try_examples("codex", "openai", examples);
}

#define GENERATE "/v1beta/models/gemini-3.8-flash:generateContent"

static void gemini_contacts_nobody(void **state)
{
	static const struct example examples[] = {
		{ PASSES, "/v1beta/models/m:streamGenerateContent?alt=sse",
		  "{'tools': [{'functionDeclarations': [{'parameters': {'fileUri': {}}}]}], "
		  "'contents': [{'parts': [{'functionCall': {'args': {'mcpServers': 1}}}]}]}" },
		{ "remote-mcp", GENERATE, "{'tools': [{'mcpServers': [{'name': 'a'}]}]}" },
		{ "web-search", GENERATE, "{'tools': [{'googleSearch': {}}]}" },
		{ "web-search", GENERATE, "{'tools': {'google_search': {}}}" },
		{ "url-fetch", GENERATE, "{'tools': [{'url_context': {}}]}" },
		{ "url-fetch", "/v1beta/models/m:countTokens",
		  "{'generateContentRequest': {'contents': {'parts': {'file_data': {'file_uri': "
		  "'https://a.test'}}}}}" },
		{ "vendor-tools", GENERATE,
		  "{'tools': [{'functionDeclarations': [], 'googleMaps': {}}]}" },
		{ UNLISTED, GENERATE "?key=another", "{}" },
		{ UNLISTED, "/upload/v1beta/files", "" },
		{ 0 },
	};

	(void)state;
	try_examples("gemini", "gemini", examples);
}

#define GATEWAY "upstream: 'https://gateway.test/x'"

static void assert_limited(void)
{
	assert_ok(post(MESSAGES, "{}"));
	assert_fails(post(MESSAGES, MCP_SERVER), "lift: [remote-mcp]");
	assert_fails(post("/v1/files", ""), "not listed");
}

static void a_redefinition_keeps_the_limits(void **state)
{
	(void)state;
	assert_ok(resolve("claude", "anthropic", "from-env: K, " GATEWAY));
	assert_null(secret->url_env);
	assert_limited();
	assert_ok(resolve(NULL, "anthropic", "from-env: K, " GATEWAY));
	assert_limited();
	assert_ok(resolve("claude", "anthropic", "lift: web-search, requests: [], refuse: {}"));
	assert_limited();
	test_write("agents/claude.yaml", "secrets: {anthropic: {from-env: K, " GATEWAY "}}");
	assert_ok(resolve("claude", "anthropic", NULL));
	assert_limited();

	test_write("agents/a.yaml", "secrets: {m: {from-env: K, " GATEWAY ", requests: GET /}}");
	assert_ok(resolve("a", "m", "from-env: L, " GATEWAY));
	assert_fails(post("/", ""), "not listed");
	assert_ok(resolve("claude", "anthropic", "lift: all"));
	assert_ok(post("/v1/files", MCP_SERVER));
	assert_fails(resolve("claude", "anthropic", "lift: search"), "web-search, url-fetch");
}

static void a_vendors_host_has_its_limits_under_any_name(void **state)
{
	(void)state;
	assert_ok(resolve(NULL, "m", "from-env: K, upstream: 'https://API.anthropic.com:443/'"));
	assert_limited();
	assert_ok(resolve(NULL, "m", "from-env: K, upstream: 'https://api.anthropic.com/v1'"));
	assert_ok(post("/messages", "{}"));
	assert_ok(resolve(NULL, "m", "from-env: K, upstream: 'https://api.openai.com'"));
	assert_ok(post("/v1/responses", "{}"));
	assert_ok(resolve(NULL, "m", "from-env: K, upstream: 'https://api.openai.com/v1/files'"));
	assert_fails(post("/", ""), "not listed");
	assert_ok(resolve(NULL, "m", "from-env: K, " GATEWAY));
	assert_ok(post("/v1/files", MCP_SERVER));
}

static void a_part_of_a_definition_amends_the_presets(void **state)
{
	(void)state;
	assert_ok(resolve("claude", "anthropic", "from-command: [pass]"));
	assert_null(secret->from_env);
	assert_string_equal(secret->header, "x-api-key");
	assert_ok(resolve("claude", "anthropic", GATEWAY ", header: Authorization"));
	assert_string_equal(secret->upstream, "https://gateway.test/x");
	assert_string_equal(secret->prefix, "Bearer ");
	assert_string_equal(secret->from_env, "ANTHROPIC_API_KEY");
	assert_string_equal(secret->url_env, "ANTHROPIC_BASE_URL");
	assert_limited();
	assert_fails(resolve(NULL, "anthropic", GATEWAY),
		     "'anthropic': a secret needs exactly one");
	assert_fails(resolve(NULL, "m", "from-env: K"), "needs an 'upstream'");
}

static int with_url(const char *url)
{
	return secret_check_gateway(secret, &places, url, &test_err);
}

#define VENDOR "upstream: 'https://api.anthropic.com', url-env: U, key-env: K"

static void a_gateways_key_does_not_go_to_the_vendor(void **state)
{
	(void)state;
	assert_ok(resolve("codex", "openai", NULL));
	assert_ok(with_url(NULL));
	assert_ok(with_url(""));
	assert_ok(with_url("https://api.openai.com:443/v1/"));
	for (const char *const *url =
		     ARGV("https://gateway.test", "http://localhost:4000", "nonsense!",
			  "https://api.openai.com:8443", "https://api.openai.com:pw@a.test");
	     *url; url++) {
		assert_fails(with_url(*url), "OPENAI_BASE_URL names another host");
		assert_null(strstr(test_err.text, *url));
	}
	assert_ok(resolve("claude", "anthropic", "from-command: [pass]"));
	assert_fails(with_url("https://gateway.test"), "{anthropic: {upstream: URL}}");
	assert_ok(resolve("claude", "anthropic", "from-env: K, " VENDOR));
	assert_fails(with_url("https://gateway.test"), "unset U");

	/* Here the user has said which key goes where. */
	assert_ok(resolve("claude", "anthropic", GATEWAY));
	assert_ok(with_url("https://gateway.test"));
	assert_ok(resolve("claude", "anthropic", "from-env: VENDORS_KEY, " VENDOR));
	assert_ok(with_url("https://gateway.test"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(anthropic_contacts_nobody),
		scratch_test(openai_contacts_nobody),
		scratch_test(gemini_contacts_nobody),
		scratch_test(a_redefinition_keeps_the_limits),
		scratch_test(a_vendors_host_has_its_limits_under_any_name),
		scratch_test(a_part_of_a_definition_amends_the_presets),
		scratch_test(a_gateways_key_does_not_go_to_the_vendor),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
