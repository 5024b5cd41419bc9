/* Which of the host's store paths a project gets, and which files an .envrc reads. */
#include <stdio.h>

#include "common/os/spawn.h"
#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"
#include "vmrun/task/environment/envrc.h"
#include "vmrun/task/environment/nix_closure.h"
#include "vmrun/task/environment/nix_roots.h"

#define ZEROS "0000000000000000000000000000000000000000000000000000000000000000"
#define ONES "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
#define LOCK_OF_ZEROS "\"narHash\": \"sha256-AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\""

static char found[1024];

/* In the script, `root LINK NAME` makes a root as Nix does. */
static void sh(const char *script)
{
	AUTO_FREE char *whole = xasprintf("root() { ln -sn /nix/store/$2 $1; "
					  "ln -s $PWD/$1 var/gcroots/auto/$2; }\n"
					  "mkdir -p var/gcroots/auto repo/.direnv other; %s",
					  script);

	assert_ok(
		spawn_check(&(struct spawn){ .argv = ARGV("sh", "-ec", whole) }, NULL, &test_err));
}

/* Sets found. named is the setting nix-root, or NULL. */
static int find_roots(const char *dir, const char *named)
{
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(strv_free) struct strv paths = { 0 };
	AUTO_FREE char *nix_dir = xasprintf("%s/var", dir);
	AUTO_FREE char *link = xasprintf("%s/%s", dir, named ?: "");
	struct setting item = { SETTING_NIX_ROOT, link, .origin = link };
	const struct settings settings = { .items = &item, .len = named != NULL };
	AUTO_FREE char *joined = NULL;

	assert_ok(checkout_open("repo", &checkout, &test_err));
	if (nix_roots_find(&checkout, &settings, nix_dir, &paths, &test_err) < 0)
		return -1;
	joined = strv_join(&paths, " ");
	snprintf(found, sizeof(found), "%s", joined);
	return 0;
}

static void direnv_gives_only_the_roots_that_the_user_made_here(void **state)
{
	test_git_init("repo");
	sh("root repo/.direnv/profile shell; root repo/.direnv/drv a.drv; root other/result other;"
	   "root repo/result package; ln -s /nix/store/unlisted repo/.direnv/unlisted");
	assert_ok(find_roots(*state, NULL));
	assert_string_equal(found, "/nix/store/shell");

	sh("rm repo/.direnv/profile; ln -s /nix/store/secret repo/.direnv/profile");
	test_git("repo", "add", ".direnv/profile");
	assert_ok(find_roots(*state, NULL));
	assert_string_equal(found, "");

	test_git("repo", "rm", "-qf", ".direnv/profile");
	sh("mv other/result other/profile; rm -r repo/.direnv; ln -s ../other repo/.direnv");
	assert_ok(find_roots(*state, NULL));
	assert_string_equal(found, "");
}

static void a_named_root_is_followed_through_the_users_links_only(void **state)
{
	test_git_init("repo");
	sh("root repo/dev-1-link shell; ln -s dev-1-link repo/dev; root other/result other;"
	   "ln -s /nix/store/channels var/channels; ln -s /nix/store/unlisted unlisted;"
	   "ln -s ../other repo/sub; ln -s ../other/result repo/result; ln -s loop loop");
	assert_ok(find_roots(*state, "repo/dev"));
	assert_string_equal(found, "/nix/store/shell");
	assert_ok(find_roots(*state, "var/channels"));
	assert_string_equal(found, "/nix/store/channels");
	assert_ok(find_roots(*state, "repo/result"));
	test_git("repo", "add", "result");
	assert_fails(find_roots(*state, "repo/result"), "anyone may have made it");
	assert_fails(find_roots(*state, "repo/sub/result"), "anyone may have made it");
	assert_fails(find_roots(*state, "unlisted"), "not a garbage-collector root");
	assert_fails(find_roots(*state, "loop"), "not a symlink that leads to");
	assert_fails(find_roots(*state, "missing"), "not a symlink that leads to");
}

static void a_copy_of_the_checkout_is_left_out_with_its_referrers(void **state)
{
	char dump[] = "/nix/store/env\n" ONES "\n1\n\n2\n/nix/store/script\n/nix/store/tool\n"
		      "/nix/store/input\n" ZEROS "\n2\n\n0\n"
		      "/nix/store/own\n" ONES "\n3\n\n0\n"
		      "/nix/store/script\n" ONES "\n4\n\n1\n/nix/store/own\n"
		      "/nix/store/tool\n" ONES "\n5\n/nix/store/tool.drv\n1\n/nix/store/input\n";
	char cut_short[] = "/nix/store/env\n" ONES "\n1\n\n2\n/nix/store/script\n";
	AUTO(buf_free) struct buf out = { 0 };

	(void)state;
	test_write("nix/store/input/flake.nix", "");
	test_write("nix/store/own/flake.nix", "");
	assert_ok(nix_closure_filter(dump, LOCK_OF_ZEROS, ".", &out, &test_err));
	assert_string_equal(out.data, "/nix/store/input\n" ZEROS "\n2\n\n0\n"
				      "/nix/store/tool\n" ONES "\n5\n\n1\n/nix/store/input\n");
	assert_fails(nix_closure_filter(cut_short, "", ".", &out, &test_err), "cannot read");
}

static void envrc_names_its_inputs(void **state)
{
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO(strv_free) struct strv inputs = { 0 };
	AUTO_FREE char *joined = NULL;

	(void)state;
	strv_extend(&lines, ARGV("PATH_add bin; use flake . # source comment", "source ./a.sh",
				 "[ -f b ] && . \"$PWD/b\" || true", "watch_file c 'd/*.toml'",
				 "dotenv_if_exists e", "source /etc/x ../y $HOME/z https://w"));
	envrc_list_inputs(&lines, &inputs);
	joined = strv_join(&inputs, " ");
	assert_string_equal(joined, "a.sh b c d/*.toml e");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(direnv_gives_only_the_roots_that_the_user_made_here),
		scratch_test(a_named_root_is_followed_through_the_users_links_only),
		scratch_test(a_copy_of_the_checkout_is_left_out_with_its_referrers),
		cmocka_unit_test(envrc_names_its_inputs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
