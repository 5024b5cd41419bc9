#include "common/base/strv.h"
#include "common/net/url.h"
#include "tests/unit/support/test.h"

static void splits_urls(void **state)
{
	static const struct {
		const char *text;
		enum url_scheme scheme;
		bool has_credentials;
		const char *at, *path;
	} cases[] = {
		{ "http://a.test", URL_HTTP, false, "a.test:80", "" },
		{ "HTTPS://A.test./x/@b", URL_HTTPS, false, "a.test:443", "/x/@b" },
		{ "http://a.test?b[]={c}|%z", URL_HTTP, false, "a.test:80", "?b[]={c}|%z" },
		{ "http://a.test#@b.test/", URL_HTTP, false, "a.test:80", "#@b.test/" },
		{ "http://a.test:80@b.test:81/", URL_HTTP, true, "b.test:81", "/" },
		{ "http://@b.test", URL_HTTP, true, "b.test:80", "" },
		{ "socks5://[FD00:0::1]:1080", URL_OTHER_SCHEME, false, "[fd00::1]:1080", "" },
		{ "a.test:81/http://b.test", URL_NO_SCHEME, false, "a.test:81", "/http://b.test" },
		{ "10.0.0.1", URL_NO_SCHEME, false, "10.0.0.1:80", "" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct endpoint at;
		struct url url;

		assert_ok(url_parse(cases[i].text, &url, &test_err));
		at = url_endpoint(&url);
		assert_int_equal(url.scheme, cases[i].scheme);
		assert_int_equal(url.has_credentials, cases[i].has_credentials);
		assert_string_equal(endpoint_text(&at).text, cases[i].at);
		assert_string_equal(url.path, cases[i].path);
	}
}

static void refuses_hosts_that_parsers_disagree_on(void **state)
{
	const char *const *text =
		ARGV("", "/a", "http://", "http:///a.test", "http:/a.test", "://a.test",
		     "a?b://c.test", "http://a.test\\@b.test", "http://a@b@c.test",
		     "http://a%2etest", "http://a.test\tb", "http://a.test:", "http://a.test:0",
		     "http://a.test:65616", "http://a.test:80:81", "http://127.1", "http://[v1.a]",
		     "http://[::1%25lo]", "http://a.test;b.test");
	struct url url;

	(void)state;
	for (; *text; text++)
		if (url_parse(*text, &url, &test_err) == 0)
			fail_msg("'%s' passed as %s", *text, url.at.host);
}

static void takes_a_proxys_password_as_it_is(void **state)
{
	struct cursor credentials;
	struct url url;

	(void)state;
	assert_ok(url_parse_proxy("http://me:p@/#^@a.test:81/", &url, &credentials, &test_err));
	assert_string_equal(endpoint_text(&url.at).text, "a.test:81");
	assert_int_equal(credentials.left, 8);
	assert_memory_equal(credentials.at, "me:p@/#^", 8);
}

static void decodes_one_layer(void **state)
{
	char text[] = "a+%2541%0d%0A%00%%32%z%4";

	(void)state;
	assert_int_equal(url_decode(text), 14);
	assert_memory_equal(text, "a+%41\r\n\0%2%z%4", 15);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(splits_urls),
		cmocka_unit_test(refuses_hosts_that_parsers_disagree_on),
		cmocka_unit_test(takes_a_proxys_password_as_it_is),
		cmocka_unit_test(decodes_one_layer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
