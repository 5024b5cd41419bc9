#include "common/os/file.h"
#include "images/guest/mirrors/tool_files.h"
#include "tests/unit/support/test.h"

#define PIP_CONF "etc/xdg/pip/pip.conf"

static void apply(const char *dir, const char *name, const char *text)
{
	AUTO(msg_free) struct msg request = { 0 };

	if (name) {
		msg_add(&request, "tool_file", name);
		msg_add(&request, "tool_text", text);
	}
	assert_ok(tool_files_apply(dir, dir, &request, &test_err));
}

static void assert_text(const char *path, const char *expected)
{
	AUTO(buf_free) struct buf text = { 0 };

	assert_ok(file_read(path, 4096, &text, &test_err));
	assert_string_equal(buf_str(&text), expected);
}

static void a_link_lasts_as_long_as_its_file(void **state)
{
	char target[1];

	apply(*state, "pip.conf", "ours");
	apply(*state, NULL, NULL);
	assert_text(PIP_CONF, "ours");

	/* As after a boot. */
	assert_ok(unlink("pip.conf"));
	apply(*state, NULL, NULL);
	assert_int_equal(readlink(PIP_CONF, target, sizeof(target)), -1);
}

static void a_file_of_the_guests_own_stays(void **state)
{
	test_write(PIP_CONF, "theirs");
	apply(*state, "pip.conf", "ours");
	apply(*state, "pip.conf", "");
	assert_text(PIP_CONF, "theirs");
}

static void an_image_that_merges_a_file_gets_no_link(void **state)
{
	test_write("usr/local/libexec/docker-runtime/merge-settings", "");
	apply(*state, "daemon.json", "ours");
	assert_false(file_exists("etc/docker/daemon.json"));
}

static void go_gets_variables_at_boot(void **state)
{
	AUTO(strv_free) struct strv env = { 0 };

	apply(*state, "go.env", "GOPROXY=a\nGOSUMDB=off\n");
	tool_files_list_variables(*state, &env);
	assert_true(strv_contains(&env, "GOPROXY=a") && strv_contains(&env, "GOSUMDB=off"));
	assert_false(file_exists("home/agent/.config/go/env"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_link_lasts_as_long_as_its_file),
		scratch_test(a_file_of_the_guests_own_stays),
		scratch_test(an_image_that_merges_a_file_gets_no_link),
		scratch_test(go_gets_variables_at_boot),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
