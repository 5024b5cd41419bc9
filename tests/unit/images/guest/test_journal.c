/* The host's side of saving: who may write what, what is kept, and what that costs. */
#include "common/os/dir.h"
#include "common/os/file.h"
#include "tests/unit/images/guest/stage.h"

#define JOURNAL "refs/vmrun/t/journal"
#define LARGE_BYTES 1000000
#define SAVES 100

static void assert_file_contains(const char *path, const char *part)
{
	AUTO(buf_free) struct buf text = { 0 };

	assert_ok(file_read(path, LARGE_BYTES, &text, &test_err));
	assert_contains(buf_str(&text), part);
}

static void each_service_keeps_to_its_own_refs(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("git commit -q --allow-empty -m one");
	stage_save();
	assert_file_contains("events", "\"event\":\"save\"");

	assert_int_equal(stage_git("fetch", ARGV("fetch", "fd::3", "refs/heads/*:refs/seen/*")), 0);
	assert_string_equal(test_git("guest", "for-each-ref", "--format=%(refname)", "refs/seen"),
			    "refs/seen/base");
	assert_int_equal(stage_git("push", ARGV("push", "fd::3", "work:refs/heads/latest")), 1);
	assert_file_contains("said", "is reserved");
	assert_int_equal(stage_git("save", ARGV("push", "fd::3", "work")), 1);
	assert_file_contains("said", "a save cannot change the branch 'work'");
	assert_int_equal(stage_git("save", ARGV("push", "fd::3", "work:refs/vmrun/start")), 1);
	assert_file_contains("said", "only branches are taken");
	assert_int_equal(stage_git("save", ARGV("push", "fd::3", "+work:saved/journal")), 1);
	assert_file_contains("said", "can only move forward");
	assert_int_equal(stage_git("save", ARGV("push", "fd::3", ":saved/journal")), 1);
	assert_file_contains("said", "can only move forward");
}

static void lost_state_is_made_good(void **state)
{
	const char *latest, *journal;

	(void)state;
	stage_launch();
	stage_sh("echo 1 >new");
	latest = stage_save();
	journal = test_git(BARE, "rev-parse", JOURNAL);
	stage_sh("rm -rf ../save-repo ../run/*");
	assert_string_equal(stage_save(), latest);
	assert_bare(journal, "rev-parse", JOURNAL);

	stage_sh("find ../save-repo -type f -exec chmod +w {} + -exec truncate -s0 {} +; echo 2 "
		 ">more");
	stage_save();
	assert_bare(journal, "rev-parse", JOURNAL "^");
	assert_bare("1\n2", "show", "t/latest:new", "t/latest:more");
	test_git_fsck(BARE);
}

static void the_private_repository_goes_only_if_it_is_damaged(void **state)
{
	(void)state;
	test_git_init("user");
	test_git_commit("user", ".gitmodules", "\n");
	test_git_commit("user", ".gitattributes", "*.u working-tree-encoding=UTF-16\n");
	stage_launch();
	stage_sh("echo 1 >new");
	stage_save();
	stage_sh("touch ../save-repo/mark; echo x >corrupt.u");
	assert_fails(stage_try_save(), "git cannot add 'corrupt.u'");
	assert_true(file_exists("save-repo/mark"));

	stage_sh("rm corrupt.u; echo 2 >new; blob=../save-repo/objects/$(git hash-object new | sed "
		 "'s,..,&/,')\n"
		 "mkdir -p ${blob%/*}; echo garbage >$blob");
	stage_save();
	assert_false(file_exists("save-repo/mark"));
	assert_bare("2", "show", "t/latest:new");
	test_git_fsck(BARE);
}

/* As on a disk that was full at boot, the folder for it cannot be made. */
static void with_no_private_repository_on_disk_a_save_works_in_memory(void **state)
{
	(void)state;
	stage_launch();
	stage.saver.save_repo_dir = "/dev/null/save-repo";
	stage_sh("echo 1 >new");
	stage_save();
	assert_bare("1", "show", "t/latest:new");
	assert_false(file_exists("run/save-repo"));
}

static void a_hundred_saves_store_a_large_file_once(void **state)
{
	AUTO(strv_free) struct strv files = { 0 };

	(void)state;
	stage_launch();
	stage_sh("head -c 1000000 /dev/urandom >large");
	for (int i = 1; i <= SAVES; i++) {
		AUTO_FREE char *text = xasprintf("%d\n", i);

		test_write("guest/count", text);
		/* As a reboot does. */
		if (i % 10 == 0)
			stage_sh("rm ../run/*");
		assert_ok(stage_try_save());
		assert_in_range(dir_usage(PACKS), LARGE_BYTES, LARGE_BYTES * 3 / 2);
	}
	assert_ok(dir_list(PACKS, &files, &test_err));
	assert_in_range(files.len, 2, 64);
	assert_bare("1\n100", "show", JOURNAL "~99:count", JOURNAL ":count");
	test_git_fsck(BARE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		stage_test(each_service_keeps_to_its_own_refs),
		stage_test(lost_state_is_made_good),
		stage_test(the_private_repository_goes_only_if_it_is_damaged),
		stage_test(with_no_private_repository_on_disk_a_save_works_in_memory),
		stage_test(a_hundred_saves_store_a_large_file_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
