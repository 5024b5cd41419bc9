/* Where a save looks for work, and what it takes for none. */
#include "tests/unit/images/guest/stage.h"

/* A project from the network, with a tag on no branch, and all of it older than the task. */
#define UPSTREAM                                                                                   \
	"git init -q -b main ../upstream; cd ../upstream\n"                                        \
	"export GIT_COMMITTER_DATE='2020-01-01 00:00Z'\n"                                          \
	"for n in 1 2 3; do echo $n >theirs; git add .; git commit -qm $n; done\n"                 \
	"git tag v3; git reset -q --hard HEAD~; unset GIT_COMMITTER_DATE\n"                        \
	"download() {\n"                                                                           \
	"	git clone -q --no-local $2 . $1\n"                                                       \
	"	git -C $1 remote set-url origin https://example.com/upstream\n"                          \
	"}\n"

/* The subjects of the commits that only saved/reflog/ has, in order. */
static const char *reflog_subjects(void)
{
	return test_git(BARE, "for-each-ref", "--sort=subject", "--format=%(subject)",
			"refs/heads/t/saved/reflog");
}

static void assert_left_behind(const char *start, const char *end)
{
	assert_non_null(stage.result.left_behind);
	assert_contains(stage.result.left_behind, start);
	assert_contains(stage.result.left_behind, end);
}

static void a_worktree_is_found_wherever_it_was_moved(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("for wt in a b c d; do git worktree add -q --detach ~/$wt; done\n"
		 "mv ~/d $TMP/orphan; git worktree prune; cp -r ~/a ~/copy\n"
		 "mv ~/a ~/feature; mv ~/b inside; mkdir ~/.old; mv ~/c ~/.old\n"
		 "for dir in ~/feature inside ~/.old/c ~/copy $TMP/orphan\n"
		 "do basename $dir >$dir/README; done");
	assert_string_equal(stage_save(), stage.base);
	stage_sh("git --git-dir=../" BARE " for-each-ref --format='%(refname):README' "
		 "refs/heads/t/saved | xargs git --git-dir=../" BARE
		 " show | sort | xargs >../found\n"
		 "test \"$(cat ../found)\" = 'c copy feature inside orphan'");
	assert_bare(stage.base, "rev-parse", "t/saved/repos/home/feature^");
}

static void a_hidden_worktree_is_found_after_its_repository_moved(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("mkdir .git/info; echo .trees >.git/info/exclude\n"
		 "for wt in .trees/a ~/.old/b; do git worktree add -q --detach $wt\n"
		 "echo $wt >$wt/new; done; mv ~/.old/b ~/.old/c; mv $PWD ~/project\n"
		 "mkdir ~/.old/package; cd ~/.old/package; touch file\n"
		 "echo gitdir: ../.git/modules/package >.git");
	stage_save();
	assert_string_equal(stage_saved(), "repos/home/%2Eold/c\nrepos/home/project/%2Etrees/a");
	assert_string_equal(stage_files("t/saved/repos/home/%2Eold/c"), "README\ndir/file\nnew");
}

static void other_repositories_are_saved_once_they_have_work(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("git commit -q --allow-empty -m one; git clone -q . ~/again; cp -r . $TMP/copy\n"
		 "git clone -q --bare . $TMP/bare.git; git init -q $TMP/empty\n"
		 "git clone -q --depth=1 file://$PWD $TMP/shallow; git commit -q --allow-empty -m "
		 "2");
	stage_save();
	assert_string_equal(stage_saved(), "heads/work");

	stage_sh("cd ~/again; echo 1 >new; git add new; git commit -qm new\n"
		 "echo 2 >new; git stash -q; echo 3 >new\n"
		 "git init -q -b main ~/gone; cd ~/gone; git commit -q --allow-empty -m pushed\n"
		 "git init -q --bare ~/bare.git; git push -q ~/bare.git main:topic; rm -rf ~/gone");
	stage_save();
	assert_string_equal(stage_saved(),
			    "heads/work\nrepos/home/again\nrepos/home/again@stash/0\n"
			    "repos/home/bare.git@heads/topic");
	assert_bare(test_git("home/again", "rev-parse", "HEAD"), "rev-parse",
		    "t/saved/repos/home/again^");
	assert_bare("3", "show", "t/saved/repos/home/again:new");

	stage_sh("rm -rf ~/again ~/bare.git");
	stage_save();
	assert_string_equal(stage_saved(), "heads/work");
	test_git_fsck(BARE);
}

static void a_clone_that_was_moved_or_replaced_is_still_saved(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("git commit -q --allow-empty -m one; touch new; mv $PWD ~/project");
	assert_string_equal(stage_files(stage_save()), "README\ndir/file\nnew");
	assert_string_equal(stage_saved(), "heads/work");

	test_git_init("guest");
	stage_sh("touch other");
	assert_string_equal(stage_files(stage_save()), "other");
	assert_string_equal(stage_files("t/saved/repos/home/project"), "README\ndir/file\nnew");

	stage_sh("rm -rf $PWD ~/project; touch ~/note");
	assert_fails(stage_try_save(), "guest is gone");
	assert_string_equal(stage_files("t/latest"), "other");
	assert_string_equal(stage_saved(), "home\nrepos/home/project");
}

static void commits_that_only_a_log_or_an_odd_ref_reaches_are_saved(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("for n in 1 2; do git commit -q --allow-empty -m $n; done");
	stage_save();
	assert_string_equal(stage_saved(), "heads/work");

	stage_sh("commit() { git commit -q --allow-empty -m \"$@\"; }\n"
		 "git checkout -q --detach; commit first; commit detached; git checkout -q work\n"
		 "commit amended; commit better --amend\n"
		 "GIT_COMMITTER_DATE='2001-01-01 00:00Z' commit reset; git reset -q --hard HEAD~\n"
		 "git switch -qc topic; commit deleted; git switch -q work; git branch -qD topic\n"
		 "git update-ref refs/wip/x $(git commit-tree -m odd HEAD:)\n"
		 "git update-ref refs/wip/tree HEAD:");
	stage_save();
	assert_string_equal(reflog_subjects(), "amended\ndeleted\ndetached\nreset");
	assert_bare("odd", "log", "--format=%s", "t/saved/refs/wip/x");
	test_git_fsck(BARE);
}

static void files_in_the_home_folder_are_saved_but_not_dot_files_or_caches(void **state)
{
	(void)state;
	stage_launch();
	stage_sh(
		"cd; mkdir -p .ssh app/.github app/node_modules/x app/lib go/pkg/mod tool/target\n"
		"touch .netrc .ssh/key app/node_modules/x/y go/pkg/mod/z app/pyvenv.cfg app/lib/l\n"
		"touch tool/target/CACHEDIR.TAG tool/target/o; mkfifo pipe");
	stage_save();
	assert_int_equal(stage.connections, 0);

	stage_sh("cd; echo found >report.md; touch app/main.py app/.github/ci; ln -s / root\n"
		 "git init -q -b main; git commit -q --allow-empty -m home");
	stage_save();
	assert_string_equal(stage_files("t/saved/home"),
			    "app/.github/ci\napp/main.py\nreport.md\nroot");
	assert_bare("found", "show", "t/saved/home:report.md");
	assert_string_equal(stage_saved(), "home\nrepos/home/%2Egit@heads/main");
	assert_left_behind("caches (app, node_modules", " and 2 more)");
}

static void a_submodule_that_was_removed_keeps_its_commits(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("git -c protocol.file.allow=always submodule -q add $PWD/../user lib\n"
		 "git commit -qm lib; git -C lib commit -q --allow-empty -m inner; git rm -qf lib");
	stage_save();
	assert_contains(test_git(BARE, "log", "--format=%s", "--branches"), "inner");
}

static void what_the_image_brought_is_no_work_until_it_changes(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("echo old | tee ~/given ~/kept >$TMP/given; git init -q ~/tool; cd ~/tool\n"
		 "git commit -q --allow-empty -m given; touch built");
	stage_start();
	stage_sh("git -C ~/tool status >/dev/null");
	stage_save();
	assert_int_equal(stage.connections, 0);
	assert_null(stage.result.left_behind);

	stage_sh("echo new >~/given; touch -d 2001-01-01 ~/given; echo new >~/tool/built");
	stage_save();
	assert_string_equal(stage_files("t/saved/home"), "given");
	assert_bare("new", "show", "t/saved/repos/home/tool:built");
}

static void downloads_are_no_work_and_their_history_stays_behind(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("mkdir .git/info; echo deps >.git/info/exclude\n" UPSTREAM
		 "download ~/full; download ~/shallow --depth=1; download ~/bare.git --bare\n"
		 "for dir in ~/.cargo/git/x ~/.tool/x ../guest/deps/x $TMP/pytest-of-agent/x\n"
		 "do download $dir; touch $dir/built; done\n"
		 "git -C $TMP/pytest-of-agent/x commit -q --allow-empty -m fixture");
	stage_save();
	assert_int_equal(stage.connections, 0);

	stage_sh("echo edit >~/full/theirs\n"
		 "git clone -q --no-local --depth=1 ../upstream nested\n"
		 "for dir in ~/shallow ~/.tool/x nested; do\n"
		 "	echo $dir >$dir/ours; git -C $dir add .; git -C $dir commit -qm ours\n"
		 "done");
	stage_save();
	assert_string_equal(stage_saved(), "repos/home/%2Etool/x\nrepos/home/full\n"
					   "repos/home/shallow\nsubmodules/nested");
	assert_bare("ours\n2", "log", "--format=%s", "t/saved/repos/home/shallow");
	assert_bare("ours\n2", "log", "--format=%s", "t/saved/submodules/nested");
	assert_bare("2\nedit", "show", "t/saved/repos/home/full^:theirs",
		    "t/saved/repos/home/full:theirs");
	test_git_fsck(BARE);
}

static void one_line_names_what_is_left_behind(void **state)
{
	(void)state;
	stage_launch();
	stage_sh("mkdir .git/info; printf 'out\\n*.log\\nnode_modules\\n' >.git/info/exclude\n"
		 "mkdir -p out/deep node_modules/x; seq 9999 >node_modules/x/big\n"
		 "seq 999 >out/deep/model; touch a.log out/b $TMP/note");
	stage_save();
	assert_left_behind("3 ignored files, 1 temporary file, caches (node_modules); ",
			   "/guest/out/deep/model (3.8K)");
	assert_int_equal(stage.connections, 0);

	stage_sh("git init -q out/deep; git -C out/deep commit -q --allow-empty -m hidden");
	stage_save();
	assert_left_behind("2 ignored files", "(0B)");
	assert_contains(stage_saved(), "/guest/out/deep");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		stage_test(a_worktree_is_found_wherever_it_was_moved),
		stage_test(a_hidden_worktree_is_found_after_its_repository_moved),
		stage_test(other_repositories_are_saved_once_they_have_work),
		stage_test(a_clone_that_was_moved_or_replaced_is_still_saved),
		stage_test(commits_that_only_a_log_or_an_odd_ref_reaches_are_saved),
		stage_test(files_in_the_home_folder_are_saved_but_not_dot_files_or_caches),
		stage_test(a_submodule_that_was_removed_keeps_its_commits),
		stage_test(what_the_image_brought_is_no_work_until_it_changes),
		stage_test(downloads_are_no_work_and_their_history_stays_behind),
		stage_test(one_line_names_what_is_left_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
