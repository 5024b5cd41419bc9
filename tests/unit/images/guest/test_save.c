/* What a save holds, whatever state the agent left its repositories in. */
#include "common/os/file.h"
#include "images/guest/clone/git.h"
#include "tests/unit/images/guest/stage.h"

static void an_untouched_clone_needs_no_connection(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("mkdir .git/info; echo junk >.git/info/exclude; touch junk README");
	assert_false(save_is_needed(&stage.saver));
	assert_string_equal(stage_save(), stage.base);
	assert_int_equal(stage.connections, 0);
}

static void uncommitted_files_become_one_commit(void **state)
{
	const char *latest;

	(void)state;
	stage_launch();
	stage_sh("echo '*.o' >.gitignore; echo more >>README; rm dir/file; touch a.o kept.o\n"
		 "git add -f kept.o; ln -s README link; echo x >'odd name'; chmod +x README");
	assert_true(save_is_needed(&stage.saver));
	assert_bare(stage.base, "rev-parse", "t/latest");
	latest = stage_save();
	assert_bare(stage.base, "rev-parse", "t/latest^");
	assert_string_equal(stage_files(latest), ".gitignore\nREADME\nkept.o\nlink\nodd name");
	assert_bare("hello\nmore", "show", "t/latest:README");
	assert_string_equal(stage_saved(), "");

	stage.connections = 0;
	assert_string_equal(stage_save(), latest);
	assert_false(save_is_needed(&stage.saver));
	assert_int_equal(stage.connections, 0);

	stage_sh("git reset -q --hard; git clean -qfdx");
	assert_string_equal(stage_save(), stage.base);
	test_git_fsck(BARE);
}

static int connections_at_flush;

static void note_flush(void)
{
	connections_at_flush = stage.connections;
}

static void the_disk_is_synced_before_the_host_hears_of_a_save(void **state)
{
	(void)state;
	stage_launch();
	stage.saver.flush = note_flush;
	connections_at_flush = -1;
	stage_sh("touch new");
	stage_save();
	assert_int_equal(connections_at_flush, 0);
}

static void the_agent_is_not_disturbed(void **state)
{
	const char *before;

	(void)state;
	stage_launch();
	stage_sh("git commit -q --allow-empty -m one; echo more >>README; echo new >new\n"
		 "mkdir .git/hooks; printf '#!/bin/sh\\ntouch ../ran' "
		 ">.git/hooks/post-index-change\n"
		 "chmod +x .git/hooks/*; touch .git/index.lock\n"
		 "git config core.fsmonitor .git/hooks/post-index-change\n"
		 "git config hook.a=b.command 'touch ../ran'\n"
		 "git config hook.a=b.event post-index-change\n"
		 "git config hook.post-index-change.command 'makes this the name of a hook'\n"
		 "git config commit.gpgSign true; git config user.useConfigOnly true\n"
		 "git config status.showUntrackedFiles no; git config url.nowhere.insteadOf ''\n"
		 "git config filter.up.clean 'tr a-z A-Z'; echo 'new filter=up' >.gitattributes");
	before = test_snapshot("guest");
	stage_save();
	assert_string_equal(test_snapshot("guest"), before);
	assert_false(file_exists("ran"));
	assert_bare("NEW", "show", "t/latest:new");
}

static void branches_and_stashes_come_and_go(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("git commit -q --allow-empty -m one; git branch a\n"
		 "for n in 1 2; do echo $n >README; git stash -q; done\n"
		 "git checkout -q --detach; git commit -q --allow-empty -m two");
	assert_string_equal(stage_save(), test_git("guest", "rev-parse", "HEAD"));
	assert_string_equal(stage_saved(), "heads/a\nheads/work\nstash/0\nstash/1");
	assert_bare("1", "show", "t/saved/stash/1:README");

	assert_int_equal(stage_git("push", ARGV("push", "fd::3", "work")), 0);
	stage_sh("git branch -m a a/b; git stash drop -q");
	stage_save();
	assert_string_equal(stage_saved(), "heads/a/b\nstash/0");
	assert_bare("", "for-each-ref", "refs/vmrun/t/replaced");
	test_git_fsck(BARE);
}

static void any_branch_name_is_saved(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("git commit -q --allow-empty -m one\n"
		 "for b in Work A/x a/y 'caf\xc3\xa9' '\xe2\x80\xaex' 100% latest $(printf %0240d "
		 "1)\n"
		 "do git branch $b; done\n"
		 "for n in $(seq 210); do echo create refs/heads/n$n HEAD; done |"
		 "git update-ref --stdin");
	stage_save();
	assert_contains(stage_saved(), "heads/caf%C3%A9\nheads/latest\n");
	stage_sh("test $(git --git-dir=../" BARE " for-each-ref refs/heads/t/saved | wc -l) = 219");
}

static void unborn_heads_are_saved(void **state)
{
	(void)state;
	test_git_init("user");
	stage_launch();
	assert_string_equal(stage_save(), "");
	assert_int_equal(stage.connections, 0);
	stage_sh("echo new >new");
	assert_string_equal(stage_files(stage_save()), "new");
	stage_sh("git add new; git commit -qm one; git switch -q --orphan other");
	assert_string_equal(stage_save(), "");
	assert_string_equal(stage_saved(), "heads/work");
	test_git(BARE, "fsck");
}

static void hidden_changes_are_found(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("git update-index --assume-unchanged README\n"
		 "git update-index --skip-worktree dir/file; echo 1 >README; echo 2 >dir/file\n"
		 "git update-index --index-version 4 --split-index");
	stage_save();
	assert_bare("1\n2", "show", "t/latest:README", "t/latest:dir/file");
}

static void files_outside_the_cone_stay(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("git sparse-checkout set --sparse-index; test ! -e dir; mkdir out; touch out/new");
	assert_string_equal(stage_files(stage_save()), "README\ndir/file\nout/new");
	stage_sh("echo garbage >.git/index; touch more");
	assert_string_equal(stage_files(stage_save()), "README\ndir/file\nmore\nout/new");
}

static void a_shallow_history_is_saved(void **state)
{
	(void)state;
	test_git_init("deep");
	test_git_commit("deep", "old", "old\n");
	test_git_commit("deep", "README", "hello\n");
	test_git(".", "clone", "-q", "--no-local", "--depth=1", "deep", "user");
	stage_launch();
	stage_sh("cp ../user/.git/shallow .git; cp .git/shallow ../" BARE "\n"
		 "git commit -q --allow-empty -m one; touch new");
	assert_string_equal(stage_files(stage_save()), "README\nnew\nold");
}

static void a_partial_history_is_saved(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("git sparse-checkout set; git config remote.absent.promisor true; touch new\n"
		 "blob=$(git rev-parse HEAD:dir/file); cd ../" PROJECT "/base.git; touch partial\n"
		 "git rev-list --objects pin | grep -v $blob | git pack-objects -q "
		 "objects/pack/pack |"
		 "xargs -I@ touch objects/pack/pack-@.promisor; rm -r objects/??");
	assert_string_equal(stage_files(stage_save()), "README\ndir/file\nnew");
}

static void a_conflict_is_saved_as_it_stands(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("git switch -qc other; echo theirs >README; git commit -qam theirs\n"
		 "git switch -q work; echo ours >README; git commit -qam ours\n"
		 "echo aside >dir/file; git rebase --autostash other || true");
	stage_save();
	assert_contains(test_git(BARE, "show", "t/latest:README"), "<<<<<<<");
	assert_string_equal(stage_saved(), "autostash\nheads/other\nheads/work");
	assert_bare("aside", "show", "t/saved/autostash:dir/file");
}

static void work_in_odd_places_is_saved(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("git tag plain; git switch -q --detach; git commit -q --allow-empty -m tagged\n"
		 "git tag -am note v1; git switch -q work\n"
		 "git worktree add -q --detach inside; echo 1 >inside/new\n"
		 "git worktree add -q --detach ../gone\n"
		 "git -C ../gone commit -q --allow-empty -m x\n"
		 "rm -r ../gone; echo staged >README; git add README; echo later >README");
	assert_string_equal(stage_files(stage_save()), "README\ndir/file");
	assert_string_equal(stage_saved(), "index\ntags/v1\nworktrees/gone\nworktrees/inside");
	assert_bare("staged\nlater\n1", "show", "t/saved/index:README", "t/latest:README",
		    "t/saved/worktrees/inside:new");
}

static void a_clone_that_was_moved_to_reftable_is_saved_whole(void **state)
{
	(void)state;
	stage_launch();
	/* By the git that the guest program runs, which may be too old for it. */
	if (git_run_as(stage.saver.user, "guest", ARGV("refs", "migrate", "--ref-format=reftable"),
		       NULL, &test_err) < 0)
		skip();
	stage_sh("git config worktree.useRelativePaths true\n"
		 "git worktree add -q --detach ../beside; echo new >../beside/new\n"
		 "git worktree add -q --detach ../gone\n"
		 "git -C ../gone commit -q --allow-empty -m x\n"
		 "rm -r ../gone; for n in 1 2; do echo $n >README; git stash -q; done\n"
		 "git switch -qc other; echo theirs >README; git commit -qam theirs\n"
		 "git switch -q work; echo ours >README; git commit -qam ours\n"
		 "echo aside >dir/file; git merge --autostash other || true");
	stage_save();
	assert_string_equal(stage_saved(), "autostash\nheads/other\nheads/work\nstash/0\nstash/1\n"
					   "worktrees/beside\nworktrees/gone");
	assert_bare("aside\n1\nnew", "show", "t/saved/autostash:dir/file", "t/saved/stash/1:README",
		    "t/saved/worktrees/beside:new");
}

static void nested_repositories_come_back_as_files(void **state)
{
	(void)state;
	stage_launch();
	test_git_init("guest/app");
	test_git_commit("guest/app", "main.c", "main\n");
	test_git_init("guest/app/lib");
	test_git_commit("guest/app/lib", "lib.c", "lib\n");
	stage_sh("git add app; git commit -qm gitlink; touch app/new\n"
		 "git init -q fresh; touch fresh/file\n"
		 "git init -q dir; git -C dir commit -q --allow-empty -m inner\n"
		 "git clone -q --no-local --depth=1 ../user shallow");
	assert_string_equal(stage_files(stage_save()),
			    "README\napp/lib/lib.c\napp/main.c\napp/new\ndir/file\nfresh/file\n"
			    "shallow/README\nshallow/dir/file");
	assert_bare(test_git("guest/app", "rev-parse", "HEAD"), "rev-parse",
		    "t/saved/submodules/app");
	assert_contains(stage_saved(), "submodules/app-lib%-");
	assert_contains(stage_saved(), "submodules/dir");
	stage_sh("rm -rf app/.git");
	assert_contains(stage_files(stage_save()), "app/main.c");
	test_git_fsck(BARE);
}

static void a_submodule_stays_a_gitlink_until_it_changes(void **state)
{
	(void)state;
	test_git_init("user");
	test_git_init("user/sub");
	test_git_commit("user/sub", "file", "sub\n");
	test_git(".", "clone", "-q", "user/sub", "user/unfilled");
	test_git("user", "add", "sub", "unfilled");
	test_git("user", "commit", "-qm", "Add submodules");
	stage_launch();
	stage_give("user/sub", "modules/1");
	stage_sh("git clone -q ../user/sub; git -C sub remote remove origin\n"
		 "git -C sub update-ref refs/remotes/origin/base HEAD");
	assert_string_equal(stage_save(), stage.base);
	assert_int_equal(stage.connections, 0);
	stage_sh("touch sub/new");
	assert_string_equal(stage_files(stage_save()), "sub/file\nsub/new\nunfilled");
	stage_sh("cd sub; git add new; git commit -qm new");
	assert_string_equal(stage_files(stage_save()), "sub/file\nsub/new\nunfilled");
	assert_string_equal(stage_saved(), "submodules/sub");
}

static void what_cannot_be_saved_fails_the_save_but_not_the_rest(void **state)
{
	AUTO_FREE char *error = NULL;

	(void)state;
	stage_launch();
	stage_sh("touch new git~1");
	assert_fails(stage_try_save(), "git refuses 'git~1'");
	assert_string_equal(stage_files("t/latest"), "README\ndir/file\nnew");
	assert_true(save_is_needed(&stage.saver));
	error = save_last_error(&stage.saver);
	assert_contains(error, "only in the VM");
}

static void changes_that_the_task_started_with_keep_their_commit(void **state)
{
	const char *start;

	(void)state;
	stage_launch();
	start = test_git_commit("user", "README", "dirty\n");
	stage_give("user", "start");
	test_git(BARE, "update-ref", "refs/heads/t/latest", start);
	stage_sh("rm ../run/*; echo dirty >README");
	assert_string_equal(stage_save(), start);
	assert_bare("", "for-each-ref", "refs/vmrun/t/journal");
	stage_sh("git checkout -q README");
	assert_string_equal(stage_save(), stage.base);
}

static void a_crashed_repository_is_repaired_and_nothing_in_it_runs(void **state)
{
	const char *whole;

	(void)state;
	stage_launch();
	stage.saver.scope.crashed_root = "";
	whole = test_git_commit("guest", "one", "1\n");
	test_git_commit("guest", "two", "2\n");
	stage_sh("git config filter.x=y.clean 'touch ../ran; cat'; git config filter.x=y.required "
		 "1\n"
		 "git config filter.lfs.process 'touch ../ran'\n"
		 "printf 'one filter=x=y\\ntwo filter=lfs\\n' >.gitattributes\n"
		 "lost=.git/objects/$(git rev-parse HEAD:two | sed 's,..,&/,'); rm -f $lost\n"
		 "for file in $lost .git/HEAD .git/refs/heads/work .git/index.lock; do : >$file; "
		 "done");
	stage_save();
	assert_false(file_exists("ran"));
	assert_bare("1\n2", "show", "t/latest:one", "t/latest:two");
	assert_bare(whole, "rev-parse", "t/saved/heads/work");
	test_git_fsck(BARE);
}

static void a_crashed_branch_whose_commit_was_lost_moves_back(void **state)
{
	const char *whole;

	(void)state;
	stage_launch();
	stage.saver.scope.crashed_root = "";
	whole = test_git_commit("guest", "one", "1\n");
	test_git_commit("guest", "two", "2\n");
	stage_sh("lost=.git/objects/$(git rev-parse HEAD | sed 's,..,&/,'); rm -f $lost; : >$lost");
	stage_save();
	assert_bare(whole, "rev-parse", "t/saved/heads/work");
	assert_bare("2", "show", "t/latest:two");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		stage_test(an_untouched_clone_needs_no_connection),
		stage_test(uncommitted_files_become_one_commit),
		stage_test(the_disk_is_synced_before_the_host_hears_of_a_save),
		stage_test(the_agent_is_not_disturbed),
		stage_test(branches_and_stashes_come_and_go),
		stage_test(any_branch_name_is_saved),
		stage_test(unborn_heads_are_saved),
		stage_test(hidden_changes_are_found),
		stage_test(files_outside_the_cone_stay),
		stage_test(a_shallow_history_is_saved),
		stage_test(a_partial_history_is_saved),
		stage_test(a_conflict_is_saved_as_it_stands),
		stage_test(work_in_odd_places_is_saved),
		stage_test(a_clone_that_was_moved_to_reftable_is_saved_whole),
		stage_test(nested_repositories_come_back_as_files),
		stage_test(a_submodule_stays_a_gitlink_until_it_changes),
		stage_test(what_cannot_be_saved_fails_the_save_but_not_the_rest),
		stage_test(changes_that_the_task_started_with_keep_their_commit),
		stage_test(a_crashed_repository_is_repaired_and_nothing_in_it_runs),
		stage_test(a_crashed_branch_whose_commit_was_lost_moves_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
