#include <sys/stat.h>

#include "common/os/dir.h"
#include "common/os/file.h"
#include "tests/unit/support/test.h"

static void makes_missing_parents(void **state)
{
	(void)state;
	assert_ok(dir_make("a/b/c/", 0700, &test_err));
	assert_ok(dir_make("a/b/c", 0700, &test_err));
	test_write("a/file", "");
	assert_fails(dir_make("a/file", 0700, &test_err), "is not a folder");
	assert_fails(dir_make("a/file/d", 0700, &test_err), "cannot create a/file/d");
}

static void lists_in_order(void **state)
{
	AUTO(strv_free) struct strv names = { 0 };

	(void)state;
	test_write("d/b", "");
	test_write("d/.a/deeper", "");
	assert_ok(dir_list("missing", &names, &test_err));
	assert_ok(dir_list("d", &names, &test_err));
	assert_int_equal(names.len, 2);
	assert_string_equal(names.items[0], ".a");
	assert_string_equal(names.items[1], "b");
}

static void removes_without_following_symlinks(void **state)
{
	(void)state;
	test_write("kept/file", "");
	test_write("tree/a/file", "");
	assert_ok(symlink("../kept", "tree/link"));
	assert_ok(symlink("kept", "link"));
	assert_ok(dir_remove("tree", &test_err));
	assert_ok(dir_remove("tree", &test_err));
	assert_ok(dir_remove("link", &test_err));
	assert_false(file_exists("tree"));
	assert_false(file_exists("link"));
	assert_true(file_exists("kept/file"));
}

static void removes_folders_that_deny_access(void **state)
{
	(void)state;
	test_write("tree/read-only/file", "");
	test_write("tree/closed/file", "");
	assert_ok(chmod("tree/read-only", 0500));
	assert_ok(chmod("tree/closed", 0));
	assert_ok(dir_remove("tree", &test_err));
	assert_false(file_exists("tree"));
}

static void usage_leaves_out_holes(void **state)
{
	AUTO_FREE char *text = xasprintf("%65536s", "");

	(void)state;
	test_write("d/file", text);
	assert_ok(truncate("d/file", 1 << 30));
	assert_in_range(dir_usage("d"), 1, 1 << 20);
	assert_int_equal(dir_usage("missing"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(makes_missing_parents),
		scratch_test(lists_in_order),
		scratch_test(removes_without_following_symlinks),
		scratch_test(removes_folders_that_deny_access),
		scratch_test(usage_leaves_out_holes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
