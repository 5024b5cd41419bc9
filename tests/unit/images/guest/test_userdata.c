#include "cloud-init/steps/apply.h"
#include "cloud-init/steps/tool.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "images/guest/layout.h"
#include "images/guest/network/network.h"
#include "images/guest/userdata.h"
#include "tests/unit/support/test.h"

#define TIMEOUT_MS 60000

#define CERTIFICATE(body) "-----BEGIN CERTIFICATE-----\n" body "\n-----END CERTIFICATE-----\n"

static void configure_network(const struct target *target, const struct msg *request)
{
	AUTO_FREE char *dir = target_path(target, NETWORK_DIR);

	assert_ok(dir_make(dir, 0755, &test_err));
	assert_ok(network_configure(dir, "etc", request, &test_err));
}

static void assert_content(const char *path, const char *expected)
{
	AUTO(buf_free) struct buf content = { 0 };

	assert_ok(file_read(path, 4096, &content, &test_err));
	assert_string_equal(buf_str(&content), expected);
}

static void gives_steps_the_network(void **state)
{
	const struct target target = userdata_target(*state, TIMEOUT_MS);

	assert_ok(dir_make("var/log", 0755, &test_err));
	configure_network(&target, &(struct msg){ 0 });
	assert_ok(tool_call(&target, ARGV("sh", "-c", "echo $HOME $VMRUN_REFUSALS"), &test_err));
	assert_content("." TOOL_LOG_PATH, "/root /run/vmrun/refusals\n");
}

static void lets_commands_see_new_certificates(void **state)
{
	const struct target target = userdata_target(*state, TIMEOUT_MS);
	AUTO(msg_free) struct msg network = { 0 };
	AUTO(msg_free) struct msg plan = { 0 };

	msg_add(&network, "ca", CERTIFICATE("AAAA"));
	test_write("etc/ssl/certs/ca-certificates.crt", CERTIFICATE("BBBB"));
	configure_network(&target, &network);
	test_write("etc/ssl/certs/ca-certificates.crt", CERTIFICATE("CCCC"));
	msg_add(&plan, "step", "script");
	msg_add(&plan, "content", "IyEvYmluL3NoCg=="); /* #!/bin/sh */
	assert_ok(steps_apply(&target, &plan, &test_err));
	assert_content("." NETWORK_DIR "/ca.pem", CERTIFICATE("CCCC") CERTIFICATE("AAAA"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(gives_steps_the_network),
		scratch_test(lets_commands_see_new_certificates),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
