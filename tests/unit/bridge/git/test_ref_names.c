#include <string.h>

#include "bridge/git/ref_names.h"
#include "bridge/git/trees.h"
#include "common/base/strv.h"
#include "tests/unit/support/test.h"

static int check(const char *branch)
{
	AUTO_FREE char *ref = xasprintf(BRANCH_PREFIX "%s", branch);

	return ref_name_check(ref, &test_err);
}

static void all_fail(const char *const *branches, const char *reason)
{
	for (; *branches; branches++)
		assert_fails(check(*branches), reason);
}

static void ordinary_names_pass(void **state)
{
	(void)state;
	for (const char *const *name = ARGV("work", "fix/retry-2", "v1.2_x+y", "a@b", "café",
					    "fix-ошибка", "δοκιμή", "API修正", "수정");
	     *name; name++)
		assert_ok(check(*name));
}

static void bad_names_are_refused_with_a_reason(void **state)
{
	/* Spelt out, so that this file has no string that reorders its own text. */
	const char reversed[] = { 'a', '\xe2', '\x80', '\xae', 'b', '\0' };

	(void)state;
	all_fail(ARGV("", "a//b", "/a", "a/", "..", "a/../b", ".a", "a.", "a.lock", "a.lock/b",
		      "a b", "a~1", "a^", "a:b", "a?", "a*", "a[", "a\\b", "a@{1}", "@"),
		 "not one that git allows");
	all_fail(ARGV("-x"), "starts with '-'");
	all_fail(ARGV("a\nb", "a\x7f", "a\u200b", reversed), "control or invisible");
	assert_contains(test_err.text, "a<U+202E>b");
	all_fail(ARGV("a\xff", "\xc0\xaf", "\xed\xa0\x80"), "not valid UTF-8");
	all_fail(ARGV("cafe\u0301", "a\u2215b", "a\u00a0b", "\uff41"),
		 "neither ASCII nor a letter");
	all_fail(ARGV("m\u0430in", "w\u03bfrk"), "mixes alphabets");
	assert_fails(ref_name_check("refs/tags/v1", &test_err), "only branches");
	assert_fails(ref_name_check("HEAD", &test_err), "only branches");
}

static void length_is_limited(void **state)
{
	char name[BRANCH_NAME_MAX + 2] = "";

	(void)state;
	memset(name, 'a', BRANCH_NAME_MAX);
	assert_ok(check(name));
	name[BRANCH_NAME_MAX] = 'a';
	assert_fails(check(name), "longer than");
}

static void reserved_names_are_known_in_any_case(void **state)
{
	(void)state;
	for (const char *const *name = ARGV("latest", "Saved/x", "BASE", "head", "HEAD/x"); *name;
	     name++)
		assert_fails(branch_check_unreserved(*name, &test_err), "reserved");
	for (const char *const *name = ARGV("latest2", "x/saved", "bas", "heads"); *name; name++)
		assert_ok(branch_check_unreserved(*name, &test_err));
}

static void names_must_be_distinct(void **state)
{
	static const struct {
		const char *a, *b, *reason;
	} pairs[] = {
		{ "foo", "foo", NULL },
		{ "foo", "foobar", NULL },
		{ "a/b", "a/c", NULL },
		{ "a/x", "b/X", NULL },
		{ "foo", "Foo", "confused" },
		{ "Fix/a", "fix/b", "confused" },
		{ "A", "a/b", "confused" },
		{ "été", "ÉTÉ", "confused" },
		{ "copy", "\u0441\u043e\u0440\u0443", "confused" },
		{ "a", "a/b", "cannot exist beside" },
	};

	(void)state;
	for (size_t i = 0; i < 2 * ARRAY_LEN(pairs); i++) {
		const char *sides[] = { pairs[i / 2].a, pairs[i / 2].b };
		int result = branch_check_distinct(sides[i % 2], sides[1 - i % 2], &test_err);

		if (pairs[i / 2].reason)
			assert_fails(result, pairs[i / 2].reason);
		else
			assert_ok(result);
	}
}

static void every_spelling_of_dot_git_is_unsafe(void **state)
{
	(void)state;
	for (const char *const *name = ARGV("", ".", "..", "a/b", ".git", ".GiT", ".git. ", "GIT~1",
					    ".git::$INDEX_ALLOCATION", "a\\.git", ".g\u200cit");
	     *name; name++)
		assert_false(entry_name_is_safe(*name));
	for (const char *const *name = ARGV(".gitignore", "git", "a.git", "...", "git~10", "\xff");
	     *name; name++)
		assert_true(entry_name_is_safe(*name));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ordinary_names_pass),
		cmocka_unit_test(bad_names_are_refused_with_a_reason),
		cmocka_unit_test(length_is_limited),
		cmocka_unit_test(reserved_names_are_known_in_any_case),
		cmocka_unit_test(names_must_be_distinct),
		cmocka_unit_test(every_spelling_of_dot_git_is_unsafe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
