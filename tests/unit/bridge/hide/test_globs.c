#include "bridge/hide/globs.h"

#include "common/base/buf.h"
#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"

static bool hides(const char *glob, const char *path)
{
	AUTO(ignore_free) struct ignore_list list = { 0 };

	assert_ok(hide_add(&list, glob, &test_err));
	return hide_covers(&list, path);
}

static void globs_match_as_documented(void **state)
{
	static const struct {
		const char *glob;
		const char *path;
		bool hidden;
	} cases[] = {
		{ ".env", "a/b/.env", true },
		{ ".env", ".env/inside", true },
		{ ".env", ".envrc", false },
		{ ".env", ".ENV", true },
		{ "*.pem", "a/.pem", true },
		{ "a/b", "a/b/c", true },
		{ "a/b", "x/a/b", false },
		{ "/a", "x/a", false },
		{ "./a", "a", true },
		{ "./a", "x/a", false },
		{ "keys/", "x/keys/one", true },
		{ "keys/", "keys", false },
		{ "a/*/c", "a/b/b/c", false },
		{ "a/**/c", "a/c", true },
		{ "a/**/c", "a/c2/b/c", true },
		{ "a/**", "a/", false },
		{ "a/**", "a/b/c", true },
		{ "\\!x", "!x", true },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		if (hides(cases[i].glob, cases[i].path) != cases[i].hidden)
			fail_msg("%s against %s", cases[i].glob, cases[i].path);
}

static void append_path(struct buf *out, const char *const *words, size_t count, uint64_t *seed)
{
	for (uint64_t left = 1 + test_random(seed, 4); left > 0; left--)
		buf_printf(out, "%s%s", words[test_random(seed, count)], left > 1 ? "/" : "");
}

static void git_agrees(void **state)
{
	const char *const *words = ARGV("a", "b", "ab", "*", "a*", "**");
	uint64_t seed = 1;

	(void)state;
	test_git_init("repo");
	for (int i = 0; i < 100; i++) {
		AUTO(buf_free) struct buf glob = { 0 };
		AUTO(buf_free) struct buf path = { 0 };

		append_path(&glob, words, 6, &seed);
		append_path(&path, words, 3, &seed);
		test_write("repo/.gitignore", glob.data);
		if (hides(glob.data, path.data) !=
		    (test_git_status("repo", "check-ignore", "-q", path.data) == 0))
			fail_msg("%s against %s", glob.data, path.data);
	}
}

static void useless_globs_are_refused(void **state)
{
	AUTO(ignore_free) struct ignore_list list = { 0 };

	(void)state;
	assert_fails(hide_add(&list, "!.env", &test_err), "stays hidden");
	for (const char *const *glob = ARGV("", "/", "~/.ssh", "../x", "a/./b", "a\\"); *glob;
	     glob++)
		assert_fails(hide_add(&list, *glob, &test_err), "can match nothing");
	for (int i = 0; i < HIDE_GLOBS_MAX; i++)
		assert_ok(hide_add(&list, "x", &test_err));
	assert_fails(hide_add(&list, "x", &test_err), "at most");
}

static void an_open_bracket_stands_for_itself(void **state)
{
	AUTO(ignore_free) struct ignore_list list = { 0 };

	(void)state;
	assert_ok(hide_add(&list, "notes[1*", &test_err));
	assert_true(hide_covers(&list, "a/notes[1].txt"));
	assert_false(hide_covers(&list, "notes1"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_open_bracket_stands_for_itself),
		cmocka_unit_test(globs_match_as_documented),
		scratch_test(git_agrees),
		cmocka_unit_test(useless_globs_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
