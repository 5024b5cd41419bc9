/* Each test copies a share as a guest would, and has real git read the copy. */
#include "bridge/shares/node.h"
#include "tests/unit/bridge/shares/copy.h"
#include "tests/unit/support/git.h"

/* A repository "main" outside the share, with much that is not the guest's to see. */
static int enter(void **state)
{
	if (copy_enter(state) < 0)
		return -1;
	sh("git init -qb main main; cd main; mkdir dir; echo one >dir/file; git add .\n"
	   "git commit -qm First; git tag -am Tag v1; git gc -q\n"
	   "git remote add origin https://me:PRIVATE@example.com/a\n"
	   "git update-ref refs/remotes/origin/main HEAD\n"
	   "git update-ref refs/remotes/vmrun/PRIVATE/main HEAD\n"
	   "git update-ref -m PRIVATE refs/original/PRIVATE HEAD\n"
	   "echo two >dir/file; git stash -qm PRIVATE; touch PRIVATE; git add PRIVATE\n"
	   "git worktree add -q --detach ../PRIVATE");
	return 0;
}

#define repo_test(name) cmocka_unit_test_setup_teardown(name, enter, client_leave)

/* The host's repositories are then out of git's reach, as they are in a guest. */
static void copy_share(void)
{
	copy_take();
	sh("mkdir host; mv main root host; ! grep -r -e PRIVATE -e \"$PWD\" copy");
}

static void assert_git_works(const char *dir, const char *status)
{
	assert_string_equal(test_git(dir, "log", "--format=%s"), "First");
	assert_string_equal(test_git(dir, "grep", "one", "HEAD"), "HEAD:dir/file:one");
	assert_string_equal(test_git(dir, "status", "--short", "--branch"), status);
}

static bool is_made_up(const char *dot_git)
{
	client_node(dot_git);
	return S_ISDIR(reply_as(fuse_entry_out)->attr.mode);
}

static void a_linked_worktree_is_a_repository_with_only_the_users_refs(void **state)
{
	(void)state;
	sh("git -C main worktree add -qb topic ../" SHARE "; cd " SHARE "\n"
	   "git update-index --split-index; touch staged new; git add staged; echo x >>dir/file");
	copy_share();
	assert_git_works("copy", "## topic\n M dir/file\nA  staged\n?? new");
	assert_string_equal(test_git("copy", "for-each-ref", "--format=%(refname)"),
			    "refs/heads/main\nrefs/heads/topic\nrefs/remotes/origin/main\n"
			    "refs/tags/v1");
	assert_string_equal(test_git("copy", "describe"), "v1");
	assert_string_equal(test_git("copy", "reflog", "--all"), "");
	assert_string_equal(test_git("copy", "remote", "get-url", "origin"),
			    "https://example.com/a");
}

static void every_kind_of_git_file_works(void **state)
{
	(void)state;
	sh("s=$PWD/" SHARE "; add() { git -C main worktree add -q \"$@\"; }\n"
	   "add --detach \"$s/detached\"\n"
	   "add ../old -b moved; mv old \"$s/moved\"\n"
	   "add \"$s/relative\"; echo ../../../../" SHARE "/relative/.git "
	   ">main/.git/worktrees/relative/gitdir\n"
	   "echo gitdir: ../../../../main/.git/worktrees/relative >\"$s/relative/.git\"\n"
	   "add \"$s/sparse\"; git -C \"$s/sparse\" sparse-checkout set other\n"
	   "git clone -q --bare --depth 1 \"file://$PWD/main\" main/bare\n"
	   "git -C main/bare config --remove-section remote.origin\n"
	   "git -C main/bare worktree add -q \"$s/shallow\"\n"
	   "git clone -q --separate-git-dir main/apart main \"$s/apart\"\n"
	   "git -C \"$s/apart\" remote remove origin");
	copy_share();
	assert_git_works("copy/detached", "## HEAD (no branch)");
	assert_git_works("copy/moved", "## moved");
	assert_git_works("copy/relative", "## relative");
	assert_git_works("copy/sparse", "## sparse");
	assert_string_equal(test_git("copy/sparse", "sparse-checkout", "list"), "other");
	assert_git_works("copy/shallow", "## shallow");
	assert_string_equal(test_git("copy/shallow", "rev-parse", "--is-shallow-repository"),
			    "true");
	assert_git_works("copy/apart", "## main");
}

static void a_submodule_works_in_a_linked_worktree(void **state)
{
	(void)state;
	sh("git -C main worktree add -qb topic ../" SHARE "; main=$PWD/main; cd " SHARE "\n"
	   "git -c protocol.file.allow=always -c \"url.$main.insteadOf=https://example.com/m\" "
	   "submodule -q add https://example.com/m m; touch m/new");
	copy_share();
	assert_git_works("copy", "## topic\nA  .gitmodules\nA? m");
	assert_git_works("copy/m", "## main...origin/main\n?? new");
}

static void a_new_commit_shows_and_an_open_file_stays_whole(void **state)
{
	uint64_t old;

	(void)state;
	sh("git -C main worktree add -qb topic ../" SHARE);
	old = client_opened(".git/HEAD");
	sh("cd " SHARE "; git switch -qc other; git commit -qm Second --allow-empty");
	usleep(MADE_UP_CACHE_MS * 1000);
	assert_string_equal(client_text(old), "ref: refs/heads/topic\n");
	assert_int_equal(client_open(FUSE_OPEN, old), -ESTALE);
	copy_share();
	assert_string_equal(test_git("copy", "log", "--format=%s", "topic..other"), "Second");
}

static void a_pointer_that_its_target_does_not_confirm_leads_nowhere(void **state)
{
	(void)state;
	sh("git=$PWD/main/.git; cd " SHARE "; mkdir -p plain other forged/own\n"
	   "echo \"gitdir: $git\" >plain/.git; cp -a ../../../main/dir plain\n"
	   "echo \"gitdir: $git/worktrees/PRIVATE\" >other/.git\n"
	   "cd forged; echo 'gitdir: own' >.git; echo \"$PWD/.git\" >own/gitdir\n"
	   "echo \"$git\" >own/commondir; cp \"$git/HEAD\" own");
	assert_false(is_made_up("plain/.git"));
	assert_false(is_made_up("other/.git"));
	assert_false(is_made_up("forged/.git"));
}

static void no_symlink_in_a_git_folder_is_followed(void **state)
{
	(void)state;
	sh("git=$PWD/main/.git; cd " SHARE "; git init -q --separate-git-dir own .\n"
	   "git config core.worktree ..; rm -r own/objects/pack\n"
	   "ln -s \"$git/objects/pack\" own/objects; ln -s \"$git/index\" \"$git/packed-refs\" "
	   "own");
	assert_int_equal(client_open(FUSE_OPENDIR, client_node(".git/objects/pack")), -EIO);
	assert_int_equal(client_lookup(client_node(".git"), "index"), 0);
	assert_int_equal(reply_as(fuse_entry_out)->nodeid, 0);
	assert_int_equal(client_lookup(client_node(".git"), "packed-refs"), -EIO);
}

static void a_worktree_does_not_give_away_a_hidden_repository(void **state)
{
	AUTO_FREE char *private = xasprintf("private=%s/main", (char *)*state);

	sh("git -C main worktree add -q ../" SHARE "/a; git clone -q main " SHARE "/hidden\n"
	   "git -C " SHARE "/hidden worktree add -q ../b");
	assert_true(is_made_up("a/.git") && is_made_up("b/.git"));
	assert_ok(hide_policy_from_args(&client_policy, ARGV(private, "hide=hidden"), &test_err));
	client_restart(NODES_MAX);
	assert_false(is_made_up("a/.git"));
	assert_false(is_made_up("b/.git"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		repo_test(a_linked_worktree_is_a_repository_with_only_the_users_refs),
		repo_test(every_kind_of_git_file_works),
		repo_test(a_submodule_works_in_a_linked_worktree),
		repo_test(a_new_commit_shows_and_an_open_file_stays_whole),
		repo_test(a_pointer_that_its_target_does_not_confirm_leads_nowhere),
		repo_test(no_symlink_in_a_git_folder_is_followed),
		repo_test(a_worktree_does_not_give_away_a_hidden_repository),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
