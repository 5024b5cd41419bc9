/* Which of the host's store paths a project gets, and which files an .envrc reads. */
#include <stdio.h>

#include "common/os/spawn.h"
#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"
#include "vmrun/task/environment/envrc.h"
#include "vmrun/task/environment/nix_closure.h"
#include "vmrun/task/environment/nix_files.h"
#include "vmrun/task/environment/nix_roots.h"

#define ZEROS "0000000000000000000000000000000000000000000000000000000000000000"
#define ONES "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
#define LOCK_OF_ZEROS "\"narHash\": \"sha256-AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\""

static const struct nix_project project = { "repo", LOCK_OF_ZEROS };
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

static void roots_count_that_were_made_through_a_link_to_the_checkout(void **state)
{
	test_git_init("repo");
	sh("ln -s repo alias; root alias/.direnv/profile shell; root alias/dev named;"
	   "mkdir other/.direnv; root other/.direnv/profile other");
	assert_ok(find_roots(*state, "repo/dev"));
	assert_string_equal(found, "/nix/store/named /nix/store/shell");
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
	assert_ok(nix_closure_filter(dump, &project, ".", &out, &test_err));
	assert_string_equal(out.data, "/nix/store/input\n" ZEROS "\n2\n\n0\n"
				      "/nix/store/tool\n" ONES "\n5\n\n1\n/nix/store/input\n");
	assert_fails(nix_closure_filter(cut_short, &project, ".", &out, &test_err), "cannot read");
}

static void a_copy_of_one_file_or_folder_is_left_out(void **state)
{
	char dump[] = "/nix/store/a-.env\n" ONES "\n1\n\n0\n"
		      "/nix/store/b-deploy\n" ONES "\n2\n\n0\n"
		      "/nix/store/c-source\n" ONES "\n3\n\n0\n"
		      "/nix/store/d-source\n" ZEROS "\n4\n\n0\n"
		      "/nix/store/e-strip.sh\n" ONES "\n5\n\n0\n"
		      "/nix/store/f-deploy\n" ONES "\n6\n/nix/store/g-deploy.drv\n0\n";
	AUTO(buf_free) struct buf out = { 0 };

	(void)state;
	test_write("repo/deploy/.env", "");
	assert_ok(nix_closure_filter(dump, &project, ".", &out, &test_err));
	assert_string_equal(out.data, "/nix/store/d-source\n" ZEROS "\n4\n\n0\n"
				      "/nix/store/e-strip.sh\n" ONES "\n5\n\n0\n"
				      "/nix/store/f-deploy\n" ONES "\n6\n\n0\n");
}

static void nix_files_name_their_inputs_and_lock_theirs(void **state)
{
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(strv_free) struct strv inputs = { 0 };
	AUTO(buf_free) struct buf hashes = { 0 };
	AUTO(git_free) struct git git = { 0 };
	AUTO_FREE char *joined = NULL;

	(void)state;
	test_git_init("repo");
	sh("cd repo; mkdir nix src; touch toolchain.toml nix/pins.json src/a nix/b.nix;"
	   "echo '[ ./. ./src ./gone ../../up ./nix/b.nix (f ./toolchain.toml) ]' >flake.nix;"
	   "echo '[ ./pins.json ../toolchain.toml ]' >nix/a.nix; echo '* -diff' >.gitattributes;"
	   "echo '\"sha256-top=\"' >flake.lock; echo '\"sha256-sub=\"' >nix/flake.lock");
	test_git("repo", "config", "grep.lineNumber", "true");
	test_git("repo", "add", ".");
	test_git("repo", "commit", "-qm", "Add Nix");
	test_write("repo/flake.lock", "\"sha256-uncommitted=\"");
	assert_ok(checkout_open("repo/src", &checkout, &test_err));
	git_for_checkout(&checkout, &git);

	nix_files_list_inputs(&git, "main", &inputs);
	joined = strv_join(&inputs, " ");
	assert_string_equal(joined, "toolchain.toml nix/pins.json");
	nix_files_list_locked(&git, "main", &hashes);
	assert_string_equal(buf_str(&hashes), "sha256-top=\nsha256-sub=\n");
}

static void envrc_names_its_inputs(void **state)
{
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO(strv_free) struct strv inputs = { 0 };
	AUTO_FREE char *joined = NULL;

	(void)state;
	strv_extend(&lines, ARGV("PATH_add bin; use flake . # source comment", "source ./a.sh",
				 "[ -f b ] && . \"$PWD/b\" || true", "watch_file c 'd/*.toml'",
				 "dotenv_if_exists e; nix_direnv_watch_file f",
				 "source /etc/x ../y $HOME/z https://w"));
	envrc_list_inputs(&lines, &inputs);
	joined = strv_join(&inputs, " ");
	assert_string_equal(joined, "a.sh b c d/*.toml e f");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(direnv_gives_only_the_roots_that_the_user_made_here),
		scratch_test(a_named_root_is_followed_through_the_users_links_only),
		scratch_test(a_copy_of_the_checkout_is_left_out_with_its_referrers),
		scratch_test(roots_count_that_were_made_through_a_link_to_the_checkout),
		scratch_test(a_copy_of_one_file_or_folder_is_left_out),
		scratch_test(nix_files_name_their_inputs_and_lock_theirs),
		cmocka_unit_test(envrc_names_its_inputs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
