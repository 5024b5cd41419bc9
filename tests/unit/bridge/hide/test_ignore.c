/* Random rules over one tree, judged by us and by git. */
#include "tests/unit/bridge/hide/site.h"

#include <signal.h>
#include <string.h>

#include "common/base/cursor.h"
#include "common/os/spawn.h"

#define ROUNDS 300
#define PICK(seed, from) (from)[test_random(seed, ARRAY_LEN(from))]

static const char *const folders[] = { "", "a/", "b/", "a/a/", "a/B/", "a/a/b/", "b/ab/" };
static const char *const files[] = { "x", "ba", "a.o", "A.O", "1", "a b",     "x ",
				     "*", "!x", "#x",  "]",   "-", "\xc3\xa9" };
static const char *const rule_files[] = { "r/.gitignore", "r/a/.gitignore", "r/a/a/.gitignore",
					  "r/.git/info/exclude", ".config/git/ignore" };

static const char *const parts[] = {
	"a",        "a",     "b",      "B",           "x",
	"ab",       "*",     "*",      "**",          "**",
	"***",      "?",     "??",     "a*",          "*a",
	"*.o",      "*.O",   "*b*",    "?**",         "[ab]",
	"[!a]",     "[^x]*", "[a-b]?", "[]]",         "[b-a]",
	"[a-]",     "[a/x]", "[\\]]",  "[[:digit:]]", "[[:alpha:]-]*",
	"[[:no:]]", "[[:x]", "[a",     "\\*",         "\\!x",
	"\\#x",     "#x",    "x\\ ",   "x\\",         "a b",
	"",         "\xc3?",
};
static const char *const starts[] = { "", "", "", "/", "!", "!", "!/" };
static const char *const ends[] = { "\n", "\n", "\n", "/\n", "  \n", "\r\n", "/ \r\n" };

static void write_rules(const char *path, uint64_t *seed, struct buf *log)
{
	AUTO(buf_free) struct buf text = { 0 };

	buf_puts(&text, test_random(seed, 8) ? "" : "\xef\xbb\xbf");
	for (size_t lines = test_random(seed, 5); lines > 0; lines--) {
		buf_puts(&text, PICK(seed, starts));
		buf_puts(&text, PICK(seed, parts));
		while (test_random(seed, 3) == 0)
			buf_printf(&text, "/%s", PICK(seed, parts));
		buf_puts(&text, PICK(seed, ends));
	}
	test_write(path, text.data);
	buf_printf(log, "== %s\n%s", path, text.data);
}

static void compare(const char *top, const struct buf *paths, const char *rules)
{
	struct spawn git = { .argv = ARGV("git", "-C", top, "check-ignore", "-z", "--stdin", "-vn",
					  "--no-index") };
	AUTO(capture_free) struct capture io = { .input = paths->data, .input_len = paths->len };
	AUTO(hide_policy_free) struct hide_policy policy = { 0 };
	AUTO(hidden_paths_close) struct hidden_paths hidden = { 0 };
	const char *source, *line, *rule, *path;
	size_t answered = 0;
	struct cursor in;

	assert_in_range(spawn_capture(&git, &io, &test_err), 0, 1);
	assert_ok(hidden_paths_open(&hidden, &policy, &test_err));
	in = cursor_over(io.out.data, io.out.len);
	while (cursor_string(&in, &source) && cursor_string(&in, &line) &&
	       cursor_string(&in, &rule) && cursor_string(&in, &path)) {
		if (verdict_hides(hidden_paths_check(&hidden, top, path)) !=
		    (*rule && *rule != '!'))
			fail_msg("git's rule for '%s' is '%s', given:\n%s", path, rule, rules);
		answered += strlen(path) + 1;
	}
	assert_int_equal(answered, paths->len);
}

static void agrees_with_git_check_ignore(void **state)
{
	AUTO_FREE char *top = xasprintf("%s/r", (char *)*state);
	AUTO(buf_free) struct buf paths = { 0 };
	uint64_t seed = 7;

	site_run("git init -q r");
	for (size_t i = 0; i < ARRAY_LEN(folders); i++) {
		for (size_t j = 0; j < ARRAY_LEN(files); j++) {
			AUTO_FREE char *path = xasprintf("r/%s%s", folders[i], files[j]);

			test_write(path, "");
			buf_printf(&paths, "%s%c", path + strlen("r/"), '\0');
		}
		if (i > 0)
			buf_printf(&paths, "%.*s%c", (int)strlen(folders[i]) - 1, folders[i], '\0');
	}
	for (int round = 0; round < ROUNDS; round++) {
		AUTO(buf_free) struct buf rules = { 0 };

		if (round == ROUNDS * 3 / 4)
			site_run("git -C r config core.ignoreCase true");
		for (size_t i = 0; i < ARRAY_LEN(rule_files); i++)
			write_rules(rule_files[i], &seed, &rules);
		compare(top, &paths, rules.data);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { site_test(agrees_with_git_check_ignore) };

	signal(SIGPIPE, SIG_IGN);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
