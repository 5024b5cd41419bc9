/* What cannot be saved fails the save, is named, and costs nothing else. */
#include "tests/unit/images/guest/stage.h"

static void a_file_that_git_cannot_add_costs_only_itself(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("echo '*.u working-tree-encoding=UTF-16' | tee .gitattributes >~/.gitattributes\n"
		 "echo x | tee a.u >~/b.u; touch a good z ~/note; echo edit >README");
	assert_fails(stage_try_save(), "git cannot add 'a.u'");
	assert_contains(test_err.text, "git cannot add 'b.u'");
	assert_string_equal(stage_files("t/latest"),
			    ".gitattributes\nREADME\na\ndir/file\ngood\nz");
	assert_bare("edit", "show", "t/latest:README");
	assert_string_equal(stage_files("t/saved/home"), "note");

	stage_sh("rm a.u ~/b.u");
	stage_save();
}

static void a_filter_that_fails_costs_only_its_files(void **state)
{
	(void)state;
	stage_launch();
	stage_sh(
		"git config filter.no.clean false; git config filter.no.required true\n"
		"echo 'README filter=no' >.gitattributes; echo HELLO >README; echo edit >dir/file");
	assert_fails(stage_try_save(), "git cannot add 'README'");
	assert_bare("hello\nedit", "show", "t/latest:README", "t/latest:dir/file");
	assert_bare(stage.base, "rev-parse", "t/latest^");
}

static void a_file_over_the_limit_costs_only_itself(void **state)
{
	(void)state;
	stage_launch();
	stage_limit("file-size=4K");
	stage_sh("seq 9999 | tee long >~/longer; touch short ~/note");
	assert_fails(stage_try_save(), "'long': a file is too large (limit file-size=4K)");
	assert_string_equal(stage_files("t/latest"), "README\ndir/file\nshort");
	assert_string_equal(stage_files("t/saved/home"), "note");

	stage_sh(
		"rm ~/longer; git add .; git commit -qm both; echo 1 >short; git commit -qam next\n"
		"git branch clean $(git commit-tree -m clean origin/base:)");
	assert_fails(stage_try_save(), "latest lacks long, since the host refused");
	assert_bare("next\nboth", "log", "--format=%s", "refs/vmrun/t/base..t/saved/heads/work");
	assert_string_equal(stage_files("t/latest"), "README\ndir/file\nshort");
	assert_bare(test_git("guest", "rev-parse", "clean"), "rev-parse", "t/saved/heads/clean");

	stage_limit("file-size=1M");
	assert_string_equal(stage_save(), test_git("guest", "rev-parse", "HEAD"));
	test_git_fsck(BARE);
}

static void files_that_are_too_much_together_leave_room_for_the_small(void **state)
{
	(void)state;
	stage_launch();
	stage_limit("push-size=100K");
	stage_sh("for f in a b; do head -c 60000 /dev/urandom >$f; done; echo small >c");
	assert_fails(stage_try_save(), "latest lacks a, b, since");
	assert_contains(test_err.text, "push-size=100K");
	assert_string_equal(stage_files("t/latest"), "README\nc\ndir/file");

	/* The last save that succeeded had these same files, but the host has moved on since. */
	stage_sh("rm a b c");
	assert_string_equal(stage_save(), stage.base);
}

static void a_malformed_commit_is_saved_as_a_copy(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("touch new; git add new; git commit -qm bad\n"
		 "git cat-file commit HEAD | sed 's/ <.*>//' |"
		 "git hash-object -t commit -w --literally --stdin >.git/bad\n"
		 "mv .git/bad .git/HEAD");
	assert_fails(stage_try_save(), "latest is only a copy, since");
	assert_string_equal(stage_files("t/latest"), "README\ndir/file\nnew");
	assert_string_equal(stage_saved(), "heads/work");
	test_git_fsck(BARE);
}

static void a_broken_repository_costs_only_its_commits(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("git init -q -b main ~/app; cd ~/app; git commit -q --allow-empty -m one\n"
		 "git branch topic $(git commit-tree -m topic HEAD:)");
	stage_save();
	stage_sh("echo '[[' >~/app/.git/config; touch new ~/app/file\n"
		 "git init -q --object-format=sha256 ~/other; echo 1 >~/other/file");
	assert_fails(stage_try_save(), "bad config line");
	assert_contains(test_err.text, "other/.git for its commits");
	assert_string_equal(stage_files("t/latest"), "README\ndir/file\nnew");
	assert_string_equal(stage_saved(),
			    "repos/home/app\nrepos/home/app@heads/topic\nrepos/home/other");
	assert_string_equal(stage_files("t/saved/repos/home/app"), "file");
}

static void a_head_that_git_cannot_read_costs_no_file_or_other_branch(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("git branch sound $(git commit-tree -m sound HEAD:)\n"
		 "touch new; git add new; git commit -qm lost\n"
		 "rm -f .git/objects/$(git rev-parse HEAD | sed 's,..,&/,')");
	assert_fails(stage_try_save(), "git status ended");
	assert_string_equal(stage_files("t/latest"), "README\ndir/file\nnew");
	assert_string_equal(stage_saved(), "heads/sound");
}

/* Even root cannot open a path that is longer than PATH_MAX. */
static void a_folder_that_git_cannot_read_is_named_unless_ignored(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("touch new; mkdir -p deep/$(printf '%0200d/' $(seq 21))");
	assert_fails(stage_try_save(), "git cannot read a folder (File name too long): 'deep/0");
	assert_string_equal(stage_files("t/latest"), "README\ndir/file\nnew");

	/* This setting makes git warn of something else. */
	stage_sh("echo deep >.gitignore; git config core.fsyncObjectFiles true");
	stage_save();
	stage_sh("rm -r deep");
}

static void a_pack_that_git_cannot_make_fails_with_the_reason(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("echo lost >new; git add new; git commit -qm lost\n"
		 "blob=.git/objects/$(git rev-parse HEAD:new | sed 's,..,&/,')\n"
		 "git branch broken; git reset -q --hard HEAD^; rm -f $blob; echo garbage >$blob");
	assert_fails(stage_try_save(), "broken is missing, since git pack-objects ended");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		stage_test(a_file_that_git_cannot_add_costs_only_itself),
		stage_test(a_filter_that_fails_costs_only_its_files),
		stage_test(a_file_over_the_limit_costs_only_itself),
		stage_test(files_that_are_too_much_together_leave_room_for_the_small),
		stage_test(a_malformed_commit_is_saved_as_a_copy),
		stage_test(a_broken_repository_costs_only_its_commits),
		stage_test(a_head_that_git_cannot_read_costs_no_file_or_other_branch),
		stage_test(a_folder_that_git_cannot_read_is_named_unless_ignored),
		stage_test(a_pack_that_git_cannot_make_fails_with_the_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
