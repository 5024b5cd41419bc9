/* What the user's settings cannot make our git do. */
#include <sys/stat.h>

#include "common/os/file.h"
#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"
#include "vmrun/state/checkout/git.h"

#define HOOK                                                                                       \
	"command = \"touch ../ran; :\"\n"                                                          \
	"Event = reference-transaction\n"                                                          \
	"event = post-index-change\n"

static int leave(void **state)
{
	unsetenv("GIT_CONFIG_COUNT");
	unsetenv("GIT_CONFIG_PARAMETERS");
	unsetenv("GIT_DEFAULT_HASH");
	unsetenv("GIT_DEFAULT_REF_FORMAT");
	setenv("GIT_CONFIG_GLOBAL", "/dev/null", 1);
	return scratch_leave(state);
}

#define settings_test(name) cmocka_unit_test_setup_teardown(name, scratch_enter, leave)

static bool hook_ran(void)
{
	return unlink("ran") == 0;
}

/* Makes "repo", which includes the file "settings". */
static void start_hooks(void)
{
	test_git_init("repo");
	test_git_commit("repo", "file", "1");
	test_git("repo", "config", "includeIf.onbranch:main.path", "../../settings");
	test_write("settings", "[hook \"probe\"]\n" HOOK);
	test_git("repo", "update-ref", "refs/heads/probe", "HEAD");
	if (!hook_ran())
		skip();
}

static void assert_only_plain_git_runs_hooks(void)
{
	const char *const *const commands[] = { ARGV("update-ref", "refs/heads/other", "HEAD"),
						ARGV("read-tree", "HEAD") };
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(git_free) struct git git = { 0 };

	assert_ok(checkout_open("repo", &checkout, &test_err));
	git_for_checkout(&checkout, &git);
	for (size_t i = 0; i < ARRAY_LEN(commands); i++) {
		assert_ok(git_run(&git, commands[i], NULL, &test_err));
		assert_false(hook_ran());
		assert_int_equal(test_git_try("repo", commands[i]), 0);
		assert_true(hook_ran());
	}
}

static void no_hook_runs_whatever_its_name(void **state)
{
	const char *const headers[] = {
		"[hook \"plain\"]",
		"[HOOK \"a=b c.event\"]",
		"[hook \"'\\\"\\\\ \xff\"]",
		"[hook \"\"]",
		"[hook.Dotted]",
		/* This makes hook.EVENT.enabled speak of one hook, not of the event. */
		"[hook \"reference-transaction\"]\ncommand = true\n[hook \"b\"]\nenabled = true",
	};

	(void)state;
	start_hooks();
	for (size_t i = 0; i < ARRAY_LEN(headers); i++) {
		AUTO_FREE char *text = xasprintf("%s\n" HOOK, headers[i]);

		test_write("settings", text);
		assert_only_plain_git_runs_hooks();
	}
}

static void no_hook_runs_from_a_variable(void **state)
{
	(void)state;
	start_hooks();
	test_write("settings", "");
	setenv("GIT_CONFIG_PARAMETERS",
	       "'hook.a.command'='touch ../ran; :' 'hook.a.event'='post-index-change'", 1);
	setenv("GIT_CONFIG_COUNT", "1", 1);
	setenv("GIT_CONFIG_KEY_0", "hook.a.event", 1);
	setenv("GIT_CONFIG_VALUE_0", "reference-transaction", 1);
	assert_only_plain_git_runs_hooks();
}

static void new_repositories_have_our_formats(void **state)
{
	AUTO_FREE char *settings = xasprintf("%s/settings", (char *)*state);
	AUTO(git_free) struct git git = { 0 };

	test_write(settings, "[init]\ndefaultObjectFormat = sha256\ndefaultRefFormat = reftable\n");
	setenv("GIT_CONFIG_GLOBAL", settings, 1);
	setenv("GIT_DEFAULT_HASH", "sha256", 1);
	setenv("GIT_DEFAULT_REF_FORMAT", "reftable", 1);
	test_git_init("theirs");
	assert_string_equal(test_git("theirs", "rev-parse", "--show-object-format"), "sha256");

	git_around(".", &git);
	assert_ok(git_run(&git, ARGV("init", "ours"), NULL, &test_err));
	assert_string_equal(test_git("ours", "rev-parse", "--show-object-format"), "sha1");
	assert_false(file_exists("ours/.git/reftable"));
}

static void a_relative_path_entry_finds_nothing_in_the_checkout(void **state)
{
	AUTO_FREE char *path = xstrdup(getenv("PATH"));
	AUTO_FREE char *mixed = xasprintf(".::%s", path);
	const char *const searches[] = { mixed, "." };

	(void)state;
	test_git_init(".");
	for (const char *const *name = ARGV("git", "signer"); *name; name++) {
		test_write(*name, "#!/bin/sh\n: >ran\n");
		assert_ok(chmod(*name, 0755));
	}
	for (size_t i = 0; i < ARRAY_LEN(searches); i++) {
		AUTO(git_free) struct git git = { 0 };

		setenv("PATH", searches[i], 1);
		git_around(".", &git);
		strv_extend(&git.argv, ARGV("-c", "gpg.program=signer"));
		assert_fails(git_run(&git, ARGV("commit", "--allow-empty", "-S", "-m", "Signed"),
				     NULL, &test_err),
			     "signer");
		setenv("PATH", path, 1);
		assert_false(file_exists("ran"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		settings_test(no_hook_runs_whatever_its_name),
		settings_test(no_hook_runs_from_a_variable),
		settings_test(new_repositories_have_our_formats),
		settings_test(a_relative_path_entry_finds_nothing_in_the_checkout),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
