#include <sys/stat.h>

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

/* The real apt, on settings of our own. Listing its sources reaches no server. */
static void set_up_apt(const char *dir, const char *sources, const char *settings)
{
	AUTO_FREE char *conf = xasprintf("Dir \"%s\";\n%s", dir, settings);
	AUTO_FREE char *path = xasprintf("%s/apt.conf", dir);

	test_write(path, conf);
	test_write("etc/apt/sources.list", sources);
	test_write("var/lib/dpkg/status", "");
	test_write("var/lib/apt/lists/lock", "");
	test_write("var/cache/apt/lock", "");
	setenv("APT_CONFIG", path, 1);
}

static void apt_stands_for_debians_mirrors(void **state)
{
	AUTO(msg_free) struct msg policy = { 0 };
	AUTO(msg_free) struct msg guest = { 0 };

	set_up_apt(*state,
		   "deb https://vendor.test/apt bookworm stable\n"
		   "deb https://me:secret@mirror.test/debian bookworm main\n"
		   "deb https://me:secret@mirror.test/debian bookworm-updates main\n"
		   "deb http://near.test:8080/security bookworm-security main\n",
		   "Acquire::http::proxy \"http://me:word@proxy.test:3142\";\n"
		   "Acquire::Check-Valid-Until \"false\";\n"
		   "Acquire::http::Proxy::near.test \"DIRECT\";\n");
	assert_ok(host_add_group("@apt", &policy, &guest, &test_err));
	assert_values(
		&policy, "member",
		ARGV("@apt mirror.test:443 http://me:word@proxy.test:3142", "@apt near.test:8080"));
	assert_values(&guest, "apt_source",
		      ARGV("deb https://mirror.test/debian/ trixie main",
			   "deb https://mirror.test/debian/ trixie-updates main",
			   "deb http://near.test:8080/security/ trixie-security main"));
	assert_values(&guest, "apt_conf", ARGV("Acquire::Check-Valid-Until \"false\";\n"));

	set_up_apt(*state, "deb file:/srv/debian bookworm main\n", "");
	assert_fails(host_add_group("@apt", &policy, &guest, &test_err), "cannot reach the source");
}

static void without_apt_the_mirror_is_named(void **state)
{
	AUTO(msg_free) struct msg policy = { 0 };
	AUTO(msg_free) struct msg guest = { 0 };

	setenv("PATH", *state, 1);
	assert_fails(host_add_group("@apt", &policy, &guest, &test_err), "VMRUN_MIRROR");
	setenv("VMRUN_MIRROR", "http://mirror.test/debian", 1);
	assert_ok(host_add_group("@apt", &policy, &guest, &test_err));
	assert_values(&policy, "member", ARGV("@apt mirror.test:80"));
}

static void set_up_npm(const char *settings)
{
	test_write("bin/npm", "#!/bin/sh\n[ \"$(pwd)\" = / ] && cat \"$HOME/settings\"\n");
	assert_ok(chmod("bin/npm", 0755));
	test_write("settings", settings);
}

static void npm_stands_for_its_registry(void **state)
{
	AUTO(msg_free) struct msg policy = { 0 };
	AUTO(msg_free) struct msg guest = { 0 };

	(void)state;
	set_up_npm("registry=https://me:secret@packages.test/npm/?token=secret\n"
		   "proxy=http://proxy.test:8080\nhttps-proxy=null\nnoproxy=ages.test\n");
	assert_ok(host_add_group("@npm", &policy, &guest, &test_err));
	set_up_npm("registry=http://a.corp.test/\nproxy=http://proxy.test\nnoproxy=b,.corp.test\n");
	assert_ok(host_add_group("@npm", &policy, &guest, &test_err));
	set_up_npm("registry=http://[fd00::1]:4873\nproxy=null\n");
	assert_ok(host_add_group("@npm", &policy, &guest, &test_err));
	assert_values(&policy, "member",
		      ARGV("@npm packages.test:443 http://proxy.test:8080", "@npm a.corp.test:80",
			   "@npm [fd00::1]:4873"));
	assert_string_equal(msg_get(&guest, "npm_registry"), "https://packages.test/npm/");
}

static void does_without_a_proxy_that_npm_hides(void **state)
{
	AUTO(msg_free) struct msg msg = { 0 };

	(void)state;
	set_up_npm("");
	test_write("bin/npm",
		   "#!/bin/sh\n"
		   "case $* in *https-proxy*) echo 'proxy is protected' >&2; exit 1; esac\n"
		   "echo registry=https://packages.test/\n");
	assert_ok(host_add_group("@npm", &msg, &msg, &test_err));
	assert_values(&msg, "member", ARGV("@npm packages.test:443"));
}

static void says_why_a_group_stands_for_nothing(void **state)
{
	AUTO(msg_free) struct msg msg = { 0 };

	assert_fails(host_add_group("@pip", &msg, &msg, &test_err), "only @apt and @npm");
	set_up_npm("registry=ftp://packages.test/\n");
	assert_fails(host_add_group("@npm", &msg, &msg, &test_err), "not an http or https URL");
	setenv("PATH", *state, 1);
	assert_fails(host_add_group("@npm", &msg, &msg, &test_err), "cannot find npm");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		host_test(takes_proxies_in_either_case),
		host_test(takes_each_certificate_once_and_no_key),
		host_test(apt_stands_for_debians_mirrors),
		host_test(without_apt_the_mirror_is_named),
		host_test(npm_stands_for_its_registry),
		host_test(does_without_a_proxy_that_npm_hides),
		host_test(says_why_a_group_stands_for_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
