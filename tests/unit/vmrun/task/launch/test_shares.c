#include <stdio.h>

#include "tests/unit/support/test.h"
#include "vmrun/state/store/share_links.h"
#include "vmrun/state/store/task.h"
#include "vmrun/task/launch/configure.h"
#include "vmrun/task/launch/shares.h"

static void assert_share(const char *spec, const char *name, const char *scratch, const char *dir)
{
	AUTO_FREE char *expected_dir = xasprintf("%s/%s", scratch, dir);
	AUTO(shares_free) struct shares shares = { 0 };

	assert_ok(shares_add(&shares, spec, &test_err));
	assert_string_equal(shares.items[0].dir, expected_dir);
	assert_string_equal(shares.items[0].name, name);
}

/* expected has "PATH>TARGET " for each link. */
static void assert_links(const char *spec, const char *expected)
{
	AUTO(task_free) struct task task = { .repo = realpath(".", NULL) };
	AUTO(msg_free) struct msg request = { 0 };
	AUTO(strv_free) struct strv paths = { 0 };
	AUTO(strv_free) struct strv targets = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	assert_ok(shares_add(&task.shares, ".", &test_err));
	assert_ok(shares_add(&task.shares, spec, &test_err));
	share_links_add(&task, &request);
	msg_get_list(&request, "link", &paths);
	msg_get_list(&request, "link_target", &targets);
	for (size_t i = 0; i < paths.len; i++)
		buf_printf(&text, "%s>%s ", paths.items[i], targets.items[i]);
	assert_string_equal(buf_str(&text), expected);
}

static void shares_keep_their_place_beside_the_clone(void **state)
{
	AUTO_FREE char *home = xasprintf("%s/home", (char *)*state);

	for (const char *const *file = ARGV("home/src/app/in/f", "home/src/lib/deep/f", "far/f",
					    "home/data/f", "home/src/.cache/f");
	     *file; file++)
		test_write(*file, "");
	assert_ok(symlink("../../far", "home/src/near"));
	assert_ok(chdir("home/src/app"));
	setenv("HOME", home, 1);

	assert_links("../lib", "/home/agent/lib>/shares/lib ");
	assert_links("x=../lib/deep", "/home/agent/lib/deep>/shares/x ");
	assert_links("../../data", "/home/data>/shares/data ");
	assert_links("../near", "/home/agent/near>/shares/near ");
	assert_links("..", "/home/agent/app>/home/agent/repo /home/agent/>/shares/src ");
	assert_links("~", "/home/agent/app>/home/agent/repo /home/agent/>/shares/home/src ");
	assert_links("in", "");
	assert_links("../.cache", "");
	assert_links("../../../far", "");
}

static void a_share_is_named_as_the_user_knows_it(void **state)
{
	test_write("real/file", "");
	test_write("a=b/file", "");
	assert_ok(symlink("real", "link"));
	setenv("HOME", *state, 1);

	assert_share("real/", "real", *state, "real");
	assert_share("link", "link", *state, "real");
	assert_share("link/.", "real", *state, "real");
	assert_share("other=~/link", "other", *state, "real");
	assert_share("./a=b", "a=b", *state, "a=b");
}

static void bad_shares_are_refused(void **state)
{
	AUTO(shares_free) struct shares shares = { 0 };

	(void)state;
	test_write("a/src/file", "");
	test_write("b/src/file", "");
	assert_ok(shares_add(&shares, "a/src", &test_err));
	assert_ok(shares_add(&shares, "./a/src/", &test_err));
	assert_fails(shares_add(&shares, "b/src", &test_err), "NAME=DIR");
	assert_fails(shares_add(&shares, "a/src/file", &test_err), "Not a directory");
	assert_fails(shares_add(&shares, "missing", &test_err), "No such file");
	assert_fails(shares_add(&shares, "..=a", &test_err), "cannot be the name");
	assert_fails(shares_add(&shares, "=a", &test_err), "cannot be the name");
	assert_fails(shares_add(&shares, "all=/proc", &test_err), "running processes");
	assert_int_equal(shares.len, 1);
}

static void a_share_does_not_follow_a_later_link(void **state)
{
	AUTO(shares_free) struct shares shares = { 0 };

	(void)state;
	test_write("kept/file", "");
	test_write("gone/file", "");
	test_write("data/inner/file", "");
	test_write("private/inner/file", "");
	for (const char *const *dir = ARGV("gone", "data", "data/inner", "kept"); *dir; dir++)
		assert_ok(shares_add(&shares, *dir, &test_err));
	assert_ok(rename("gone", "elsewhere"));
	assert_ok(rename("data", "old"));
	assert_ok(symlink("private", "data"));
	shares_drop_missing(&shares);
	assert_int_equal(shares.len, 1);
	assert_string_equal(shares.items[0].name, "kept");
}

static void invented_names_are_valid(void **state)
{
	(void)state;
	for (const char *const *dir = ARGV("/src/My App", "/-x-", "/é", "/",
					   "/a_very_long_name_of_a_folder_that_goes_on_and_on");
	     *dir; dir++) {
		AUTO_FREE char *name = configure_default_name(*dir);

		assert_ok(task_check_name(name, &test_err));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_share_is_named_as_the_user_knows_it),
		scratch_test(shares_keep_their_place_beside_the_clone),
		scratch_test(bad_shares_are_refused),
		scratch_test(a_share_does_not_follow_a_later_link),
		cmocka_unit_test(invented_names_are_valid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
