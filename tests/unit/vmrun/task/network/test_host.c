#include "common/base/str.h"
#include "tests/unit/support/test.h"
#include "vmrun/task/network/host.h"

#define CERTIFICATE(body) "-----BEGIN CERTIFICATE-----\n" body "\n-----END CERTIFICATE-----\n"
#define KEY "-----BEGIN PRIVATE KEY-----\nc2VjcmV0\n-----END PRIVATE KEY-----\n"

static int setup(void **state)
{
	AUTO_FREE char *path = NULL;

	if (scratch_enter(state) != 0)
		return -1;
	path = xasprintf("%s/bin:/usr/bin:/bin", (char *)*state);
	return clearenv() || setenv("PATH", path, 1) || setenv("HOME", *state, 1);
}

#define host_test(name) cmocka_unit_test_setup_teardown(name, setup, scratch_leave)

static void assert_values(const struct msg *msg, const char *key, const char *const *expected)
{
	AUTO(strv_free) struct strv values = { 0 };
	size_t count = 0;

	msg_get_list(msg, key, &values);
	for (; expected[count]; count++)
		assert_string_equal(count < values.len ? values.items[count] : "", expected[count]);
	assert_int_equal(values.len, count);
}

static void takes_proxies_in_either_case(void **state)
{
	AUTO(msg_free) struct msg msg = { 0 };

	(void)state;
	host_add_proxies(&msg);
	assert_int_equal(msg.body.len, 0);
	setenv("http_proxy", "", 1);
	setenv("ALL_PROXY", "http://all.test", 1);
	setenv("https_proxy", "http://lower.test", 1);
	setenv("HTTPS_PROXY", "http://upper.test", 1);
	setenv("NO_PROXY", ".corp.test", 1);
	host_add_proxies(&msg);
	assert_values(&msg, "http_proxy", ARGV("http://all.test"));
	assert_values(&msg, "https_proxy", ARGV("http://lower.test"));
	assert_values(&msg, "no_proxy", ARGV(".corp.test"));
}

static void takes_each_certificate_once_and_no_key(void **state)
{
	AUTO(msg_free) struct msg system = { 0 };
	AUTO(msg_free) struct msg msg = { 0 };

	(void)state;
	assert_ok(host_add_certificates(&system, &test_err));
	test_write("a.pem", KEY CERTIFICATE("AAAA") "-----BEGIN CERTIFICATE-----\nAA\n" KEY
						    "-----END CERTIFICATE-----\n");
	test_write("b.pem", "# comment\n" CERTIFICATE("AAAA\r") CERTIFICATE("BBBB"));
	test_write("certs/0123abcd.0", CERTIFICATE("CCCC"));
	test_write("certs/unhashed.pem", CERTIFICATE("DDDD"));
	setenv("SSL_CERT_FILE", "a.pem", 1);
	setenv("CURL_CA_BUNDLE", "missing.pem", 1);
	setenv("NODE_EXTRA_CA_CERTS", "b.pem", 1);
	setenv("SSL_CERT_DIR", "missing:certs", 1);
	assert_ok(host_add_certificates(&msg, &test_err));
	assert_string_equal(str_after(msg_get(&msg, "ca"), msg_get(&system, "ca")) ?: "",
			    CERTIFICATE("AAAA") CERTIFICATE("BBBB") CERTIFICATE("CCCC"));

	assert_ok(truncate("b.pem", 3 << 20));
	assert_fails(host_add_certificates(&msg, &test_err), "NODE_EXTRA_CA_CERTS");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		host_test(takes_proxies_in_either_case),
		host_test(takes_each_certificate_once_and_no_key),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
