#include <string.h>

#include "bridge/hide/git_config.h"
#include "tests/unit/support/test.h"

static void check(const char *text, const char *expected)
{
	AUTO(buf_free) struct buf out = { 0 };

	git_config_scrub(text, true, &out);
	assert_string_equal(buf_str(&out), expected);
}

static void urls_lose_their_credentials(void **state)
{
	static const char *const cases[][2] = {
		{ "https://me:TOKEN@host/a.git", "https://host/a.git" },
		{ "https://TOKEN@host/a", "https://host/a" },
		{ "https://me:TO@K/EN@host/a", "https://host/a" },
		{ "\"https://me:\"TO\\\nKEN@host/a # TOKEN", "https://host/a" },
		{ "https://host/a?private_token=TOKEN", "https://host/a" },
		{ "TOKEN@host:a", "host:a" },
		{ "git@host:a", "git@host:a" },
		{ "ssh://git@host:22/a", "ssh://git@host:22/a" },
		{ "\"../a b@2\"", "\"../a b@2\"" },
		{ "https://host/a?x=@TOKEN", NULL },
		{ "ext::sshpass -p TOKEN ssh", NULL },
		{ "hg::https://me:TOKEN@host", NULL },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO_FREE char *text = xasprintf("[remote \"o\"]\nurl = %s\n", cases[i][0]);
		AUTO_FREE char *kept = xasprintf("[remote \"o\"]\n\turl = %s\n", cases[i][1] ?: "");

		check(text, cases[i][1] ? kept : "");
	}
}

static void only_known_keys_stay(void **state)
{
	(void)state;
	check("\xef\xbb\xbf[Core] Bare\r\n; TOKEN\r\n\tsshCommand = TOKEN \\\r\n eol = TOKEN\r\n"
	      "[http \"https://host\"]\nextraheader = TOKEN\n[credential]\nhelper = \"!echo "
	      "TOKEN\"\n"
	      "[url \"https://TOKEN@host\"]\ninsteadOf = x\n[include]\npath = TOKEN\n"
	      "[remote \"https://TOKEN@host\"]\npromisor = true\n[branch.Main]merge=refs/heads/a",
	      "[Core]\n\tBare = true\n[branch \"main\"]\n\tmerge = refs/heads/a\n");
	check("[core]\neol = lf\n[broken\neol = TOKEN\n", "[core]\n\teol = lf\n");
}

static void extensions_that_an_older_git_would_refuse_go(void **state)
{
	(void)state;
	check("[extensions]\nrelativeWorktrees\nrefStorage = reftable\nobjectFormat = sha256\n",
	      "[extensions]\n\tobjectFormat = sha256\n");
}

static void the_last_value_of_a_key_counts(void **state)
{
	AUTO(buf_free) struct buf value = { 0 };

	(void)state;
	assert_true(git_config_get("[a]\nb=1\n[A]\nB=\"2\" #\n[a \"x\"]\nb=3\n", "a", "b", &value));
	assert_string_equal(buf_str(&value), "2");
	assert_false(git_config_get("[a\nb=1\n", "a", "b", &value));
}

static void any_text_scrubs_to_a_fixed_point(void **state)
{
	static const char *const pieces[] = { "[core]", "[remote \"", "\"]", "eol=", "url=",
					      "\n",     "\"",         "\\",  "#",    " ",
					      "a",      "://",        "@",   "[" };
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 20000; round++) {
		AUTO(buf_free) struct buf text = { 0 };
		AUTO(buf_free) struct buf once = { 0 };

		buf_puts(&text, "[core]");
		for (int i = 0; i < 10; i++)
			buf_puts(&text, pieces[test_random(&seed, ARRAY_LEN(pieces))]);
		buf_puts(&text, "\n");
		git_config_scrub(text.data, true, &once);
		check(buf_str(&once), buf_str(&once));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(urls_lose_their_credentials),
		cmocka_unit_test(only_known_keys_stay),
		cmocka_unit_test(extensions_that_an_older_git_would_refuse_go),
		cmocka_unit_test(the_last_value_of_a_key_counts),
		cmocka_unit_test(any_text_scrubs_to_a_fixed_point),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
