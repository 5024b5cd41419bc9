#include "vmrun/review/display/pathspec.h"

#include "tests/unit/support/test.h"

static bool selects(const char *here, const char *word, const char *path)
{
	AUTO(pathspec_free) struct pathspec paths = { 0 };
	AUTO_FREE char *copy = xstrdup(path);

	assert_ok(pathspec_add(&paths, "/top", here, word, &test_err));
	return pathspec_match(&paths, &(struct change){ .old.path = copy });
}

static void paths_count_from_the_current_folder(void **state)
{
	(void)state;
	assert_true(selects("/top", ".", "src/a.c"));
	assert_true(selects("/top", "src/", "src/a.c"));
	assert_false(selects("/top", "src", "src2/a.c"));
	assert_true(selects("/top/doc", "../src/./a.c", "src/a.c"));
	assert_true(selects("/top/doc", "/top/src", "src/a.c"));
	assert_false(selects("/top/doc", ".", "src/a.c"));
	assert_true(selects("/topmost", "src", "src/a.c"));
}

static void globs_are_only_in_the_word(void **state)
{
	(void)state;
	assert_true(selects("/top", "*.c", "src/a.c"));
	assert_false(selects("/top/doc", "*.c", "src/a.c"));
	assert_true(selects("/top", "[id].js", "[id].js"));
	assert_true(selects("/top/[id]", "*.js", "[id]/a.js"));
	assert_false(selects("/top/[id]", "*.js", "i/a.js"));
}

static void paths_outside_are_refused(void **state)
{
	AUTO(pathspec_free) struct pathspec paths = { 0 };

	(void)state;
	assert_fails(pathspec_add(&paths, "/top", "/top/a", "../..", &test_err), "outside");
	assert_fails(pathspec_add(&paths, "/top", "/top", "/etc", &test_err), "outside");
	assert_fails(pathspec_add(&paths, NULL, "/top", "/top", &test_err), "outside");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(paths_count_from_the_current_folder),
		cmocka_unit_test(globs_are_only_in_the_word),
		cmocka_unit_test(paths_outside_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
