#include <string.h>

#include "common/os/file.h"
#include "images/guest/network/network.h"
#include "tests/unit/support/test.h"

#define CERTIFICATE(body) "-----BEGIN CERTIFICATE-----\n" body "\n-----END CERTIFICATE-----\n"
#define OWN_SOURCE "deb http://own.test/ bookworm main"
#define APT_CONF "etc/apt/apt.conf.d/90vmrun-network"
#define APT_MIRRORS "etc/apt/apt.conf.d/90vmrun-mirrors"

static void configure(const char *dir, const char *key, const char *value)
{
	AUTO(msg_free) struct msg request = { 0 };
	AUTO_FREE char *etc = xasprintf("%s/etc", dir);

	test_write("etc/ssl/certs/ca-certificates.crt", CERTIFICATE("AAAA"));
	test_write("etc/apt/sources.list", OWN_SOURCE " contrib\n");
	test_write("etc/apt/apt.conf.d/other", "");
	test_write("etc/sudoers.d/other", "");
	msg_add(&request, key, value);
	assert_ok(network_configure(dir, etc, &request, &test_err));
}

static bool file_has(const char *path, const char *text)
{
	AUTO(buf_free) struct buf content = { 0 };

	assert_ok(file_read(path, 4096, &content, &test_err));
	return strstr(buf_str(&content), text);
}

static bool commands_get(const char *dir, const char *variable)
{
	AUTO(strv_free) struct strv env = { 0 };

	network_environment(dir, &env);
	for (size_t i = 0; i < env.len; i++)
		if (strstr(env.items[i], variable) == env.items[i])
			return true;
	return false;
}

static void an_absent_field_keeps_its_value(void **state)
{
	assert_false(commands_get(*state, "VMRUN_REFUSALS="));
	configure(*state, "env", "MODEL_KEY=placeholder");
	configure(*state, "secrets", "1");
	assert_true(commands_get(*state, "VMRUN_REFUSALS="));
	assert_true(commands_get(*state, "MODEL_KEY=placeholder"));
	assert_true(file_has("etc/sudoers.d/vmrun-network", "env_keep += \"MODEL_KEY\"\n"));
}

static void adds_only_certificates_that_the_image_lacks(void **state)
{
	configure(*state, "ca", CERTIFICATE("BBBB") CERTIFICATE("AAAA"));
	assert_true(file_has("ca.pem", CERTIFICATE("AAAA") CERTIFICATE("BBBB")));
	assert_false(file_has("extra-ca.pem", "AAAA"));
	assert_true(commands_get(*state, "GIT_SSL_CAINFO="));
	assert_true(file_has(APT_CONF, "CaInfo"));

	configure(*state, "ca", CERTIFICATE("AAAA"));
	assert_true(file_has("ca.pem", "AAAA"));
	assert_false(file_has("ca.pem", "BBBB"));
	assert_false(file_has(APT_CONF, "CaInfo"));
}

static void replaces_apts_sources_only_if_they_differ(void **state)
{
	configure(*state, "apt_source", "deb http://other.test/ bookworm main");
	assert_true(file_has(APT_MIRRORS, "SourceList"));
	assert_true(file_has("sources.list", "deb http://other.test/ bookworm main\n"));

	configure(*state, "apt_source", OWN_SOURCE);
	assert_false(file_has(APT_MIRRORS, "SourceList"));
}

static void a_debian_image_keeps_to_its_own_release(void **state)
{
	test_write("etc/os-release", "VERSION_CODENAME=bookworm\nID=debian\n");
	configure(*state, "apt_source", "deb http://other.test/trixie trixie-security main");
	assert_true(
		file_has("sources.list", "deb http://other.test/trixie bookworm-security main"));
	configure(*state, "apt_source", "deb http://own.test/ trixie main");
	assert_false(file_has(APT_MIRRORS, "SourceList"));

	test_write("etc/os-release", "VERSION_CODENAME=noble\nID=ubuntu\nID_LIKE=debian\n");
	configure(*state, "apt_source", "deb http://other.test/ trixie main");
	assert_true(file_has("sources.list", "deb http://other.test/ trixie main"));
}

static void apt_gets_the_hosts_settings(void **state)
{
	configure(*state, "apt_conf", "Acquire::Check-Date \"no\";");
	configure(*state, "secrets", "1");
	assert_true(file_has(APT_MIRRORS, "Acquire::Check-Date \"no\";\n"));
}

static void an_images_resolv_conf_is_replaced(void **state)
{
	assert_ok(network_set_name_server(*state, "missing", "192.0.2.1", &test_err));
	test_write("etc/resolv.conf", "nameserver 127.0.0.11\n");
	assert_ok(network_set_name_server(*state, "etc", "192.0.2.1", &test_err));
	assert_true(file_has("etc/resolv.conf", "nameserver 192.0.2.1\n"));
	assert_false(file_has("etc/resolv.conf", "127.0.0.11"));

	assert_ok(unlink("etc/resolv.conf"));
	assert_ok(symlink("../run/systemd/resolve/stub-resolv.conf", "etc/resolv.conf"));
	assert_ok(network_set_name_server(*state, "etc", "192.0.2.2", &test_err));
	assert_true(file_has("etc/resolv.conf", "nameserver 192.0.2.2\n"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(an_absent_field_keeps_its_value),
		scratch_test(an_images_resolv_conf_is_replaced),
		scratch_test(adds_only_certificates_that_the_image_lacks),
		scratch_test(replaces_apts_sources_only_if_they_differ),
		scratch_test(a_debian_image_keeps_to_its_own_release),
		scratch_test(apt_gets_the_hosts_settings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
