#include "vmrun/task/agent/preset.h"

#include "tests/unit/support/test.h"

static const struct places places = { .config = (char[]){ "." } };
static struct preset preset;

/* content is that of the user's file, or NULL for none. */
static int read_with(const char *name, const char *content)
{
	AUTO_FREE char *path = xasprintf("agents/%s.yaml", name);

	if (content)
		test_write(path, content);
	preset_free(&preset);
	return preset_read(&places, name, &preset, &test_err);
}

static void assert_command(const char *prompt, const char *expected)
{
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO(buf_free) struct buf all = { 0 };

	assert_ok(preset_command(&preset, prompt, &argv, &test_err));
	for (size_t i = 0; i < argv.len; i++)
		buf_printf(&all, "<%s>", argv.items[i]);
	assert_string_equal(buf_str(&all), expected);
}

static void the_prompt_is_one_word_and_never_an_option(void **state)
{
	(void)state;
	assert_ok(read_with("a", "interactive: a\nunattended: [a, 'x{prompt}', -p, '{prompt}']"));
	assert_command(NULL, "<a>");
	assert_command("b 'c' {prompt}", "<a><x{prompt}><-p><b 'c' {prompt}>");
	assert_command("--help", "<a><x{prompt}><-p>< --help>");
	assert_ok(read_with("a", "unattended: [a, --, '{prompt}']"));
	assert_command("--help", "<a><--><--help>");
	assert_command("-", "<a><-->< ->");
	assert_fails(preset_command(&preset, NULL, &(struct strv){ 0 }, &test_err),
		     "has no 'interactive' command");
}

static void continuing_falls_back_on_the_unattended_command(void **state)
{
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO_FREE char *both = NULL;

	(void)state;
	assert_ok(read_with("a", "unattended: [a, '{prompt}']\ncontinue: [a, -c, '{prompt}']"));
	assert_ok(preset_continue_command(&preset, "b", &argv, &test_err));
	assert_ok(read_with("a", "unattended: [a, '{prompt}']"));
	assert_ok(preset_continue_command(&preset, "c", &argv, &test_err));
	both = strv_join(&argv, " ");
	assert_string_equal(both, "a -c b a c");
}

static void errors_name_file_line_and_key(void **state)
{
	static const char *const cases[][2] = {
		{ "\ninteractiv: a", "a.yaml:2: interactiv: unknown key" },
		{ "share: /", "share: unknown key" },
		{ "interactive: a --b", "a list of words" },
		{ "interactive: [a, '{prompt}']", "only 'unattended'" },
		{ "unattended: [a, '-p={prompt}']", "no word is exactly {prompt}" },
		{ "unattended: [a, {prompt}]", "Quote the value" },
		{ "unattended: ['{prompt}']", "must name a program" },
		{ "boot-files: [/a]", "'PATH: TEXT'" },
		{ "boot-files:\n  a: b", "a.yaml:2: a: expected a file's full path" },
		{ "boot-files: {/home/agent/a: b}", "outside the home folder" },
		{ "boot-files: {/etc/../a: b}", "full path" },
		{ "image: node", "on top of the project's image" },
		{ "image:\n  from: node", "a.yaml:2: from: " },
		{ "image: {nmp: [a]}", "Did you mean 'npm'?" },
		{ "image:\n  allow: [a b]", "a.yaml:2: allow: " },
		{ "allow: [a b]", "a.yaml:1: allow: " },
		{ "secrets: {m: {upstream: a}}", "a.yaml:1: upstream: " },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_fails(read_with("a", cases[i][0]), cases[i][1]);
	assert_fails(read_with("../a", NULL), "cannot be the name of an agent");
}

static void each_shipped_preset_is_whole(void **state)
{
	(void)state;
	for (const char *const *name = ARGV("claude", "codex", "gemini", "opencode"); *name;
	     name++) {
		assert_ok(read_with(*name, NULL));
		assert_true(preset.has_recipe);
		assert_true(preset.interactive.len > 0 && preset.unattended.len > 0);
		assert_true(preset.continuing.len > 0);
		assert_non_null(settings_last(&preset.settings, SETTING_SECRET));
	}
}

static void the_users_file_overrides_key_by_key(void **state)
{
	(void)state;
	assert_ok(read_with("claude", "interactive: [mine]\nsecret:\n"));
	assert_command(NULL, "<mine>");
	assert_null(settings_last(&preset.settings, SETTING_SECRET));
	assert_true(preset.has_recipe && preset.unattended.len > 0);
}

static void an_unknown_agent_lists_the_known_ones(void **state)
{
	(void)state;
	test_write("agents/claude.yaml", "");
	test_write("agents/dora.yaml", "");
	test_write("agents/notes.txt", "");
	assert_fails(read_with("clod", NULL), "are: claude, codex, dora, gemini, opencode\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(the_prompt_is_one_word_and_never_an_option),
		scratch_test(continuing_falls_back_on_the_unattended_command),
		scratch_test(errors_name_file_line_and_key),
		scratch_test(each_shipped_preset_is_whole),
		scratch_test(the_users_file_overrides_key_by_key),
		scratch_test(an_unknown_agent_lists_the_known_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
