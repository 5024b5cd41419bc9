#include "tests/unit/bridge/hide/site.h"

#include "common/os/spawn.h"

int site_enter(void **state)
{
	if (scratch_enter(state) < 0)
		return -1;
	setenv("HOME", *state, 1);
	setenv("GIT_CONFIG_NOSYSTEM", "1", 1);
	unsetenv("XDG_CONFIG_HOME");
	unsetenv("GIT_CONFIG_GLOBAL");
	test_write(".gitconfig",
		   "[user]\nname = A\nemail = a@example.com\n[protocol]\nallow = always\n");
	return 0;
}

void site_run(const char *script)
{
	assert_ok(
		spawn_check(&(struct spawn){ .argv = ARGV("sh", "-ec", script) }, NULL, &test_err));
}

/* Git's own files vary with its release, and have tests of their own. */
static bool note(void *found, const char *path, struct verdict verdict)
{
	struct buf *text = found;

	if (verdict.reason != HIDE_GIT_FILE && !verdict.scrubbed)
		buf_printf(text, "%s%s", text->len > 0 ? " " : "", path);
	return true;
}

void site_check(const char *share, const char *expected, const char *const *words)
{
	AUTO(hide_policy_free) struct hide_policy policy = { 0 };
	AUTO(hidden_paths_close) struct hidden_paths paths = { 0 };
	AUTO(buf_free) struct buf found = { 0 };
	AUTO_FREE char *origin = realpath(share, NULL);

	assert_non_null(origin);
	assert_ok(hide_policy_from_args(&policy, words, &test_err));
	assert_ok(hidden_paths_open(&paths, &policy, &test_err));
	assert_true(hidden_paths_list(&paths, origin, note, &found));
	assert_string_equal(buf_str(&found), expected);
}
