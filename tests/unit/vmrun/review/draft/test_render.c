#include "vmrun/review/draft/render.h"

#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"

static const char *render(const char *old, const char *new, bool colour)
{
	static struct page page;
	AUTO(hunk_list_free) struct hunk_list hunks = { 0 };

	page.colour = colour;
	buf_truncate(&page.text, 0);
	assert_ok(hunks_between(cursor_over(old, strlen(old)), cursor_over(new, strlen(new)),
				&hunks, &test_err));
	for (size_t i = 0; i < hunks.len; i++)
		render_hunk(&page, &hunks.items[i]);
	buf_chomp(&page.text);
	return buf_str(&page.text);
}

static void make_texts(uint64_t *seed, struct buf *old, struct buf *new)
{
	static const char *const lines[] = {
		"int f()\n", "{\n", "\tg();\n", "\th();\n", "}\n", "\n"
	};

	for (uint64_t left = test_random(seed, 60); left > 0; left--) {
		const char *line = lines[test_random(seed, ARRAY_LEN(lines))];
		uint64_t fate = test_random(seed, 16);

		buf_puts(old, fate == 0 ? "" : line);
		buf_puts(new, fate == 1 ? "" : line);
	}
	buf_puts(old, test_random(seed, 2) ? "end" : "");
	buf_puts(new, "last");
}

static void hunks_are_those_of_git(void **state)
{
	uint64_t seed = 1;

	(void)state;
	test_git_init(".");
	for (int round = 0; round < 40; round++) {
		AUTO(buf_free) struct buf old = { 0 };
		AUTO(buf_free) struct buf new = { 0 };

		make_texts(&seed, &old, &new);
		test_write("file", buf_str(&old));
		test_git(".", "add", "file");
		test_write("file", buf_str(&new));
		assert_string_equal(render(buf_str(&old), buf_str(&new), false),
				    strstr(test_git(".", "diff"), "@@"));
	}
}

static void only_uniform_crlf_goes_unseen(void **state)
{
	(void)state;
	assert_string_equal(render("a\r\nb\r\n", "a\r\nc\r\n", false),
			    "@@ -1,2 +1,2 @@ (CRLF)\n a\n-b\n+c");
	assert_contains(render("a\n", "a\r\n", false), "-a\n+a\\x0d\n");
	assert_contains(render("a\r\n", "a\n", false), "-a\\x0d\n");
	assert_contains(render("a\r\n", "rm x\rls\r\n", false), "+rm x\\x0dls\n");
	assert_contains(render("a\r\n", "a\r", false), "+a\\x0d\n");
}

static void escapes_differ_from_their_look_alikes(void **state)
{
	(void)state;
	assert_contains(render("", "\033 \\x1b\n", true),
			"\033[32m+\033[7m\\x1b\033[27m \\x1b\033[m");
	assert_string_equal(render("", "\033\n\\x1b\n", false),
			    "@@ -0,0 +1,2 @@\n+\\x1b\n\\ 1 escaped in the line above\n+\\x1b");
}

static void paths_cannot_forge_a_line(void **state)
{
	struct change change = { .new = { (char[]){ "a\n+b" }, .mode = GIT_FILEMODE_LINK } };
	struct page page = { 0 };

	(void)state;
	render_header(&page, &change);
	assert_string_equal(buf_str(&page.text),
			    "diff --git a/a\\x0a+b b/a\\x0a+b\n"
			    "new file mode 120000\n--- /dev/null\n+++ b/a\\x0a+b\n");
	buf_free(&page.text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(hunks_are_those_of_git),
		cmocka_unit_test(only_uniform_crlf_goes_unseen),
		cmocka_unit_test(escapes_differ_from_their_look_alikes),
		cmocka_unit_test(paths_cannot_forge_a_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
