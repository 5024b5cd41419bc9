/* Has real git judge the repository that we write by hand. */
#include <fcntl.h>

#include "common/os/spawn.h"
#include "images/guest/clone/clone.h"
#include "images/guest/clone/gitdir.h"
#include "images/guest/clone/index.h"
#include "images/guest/clone/offered.h"
#include "images/guest/clone/rebased_push.h"
#include "images/guest/command/workdir.h"
#include "tests/unit/images/guest/account.h"
#include "tests/unit/support/test.h"

/* Returns what a script prints, valid until the next call. The script must succeed. */
static const char *sh(const char *script)
{
	static struct capture capture;
	const struct spawn spawn = {
		.argv = ARGV("sh", "-ec", script),
		.clear_env = true,
		.env = ARGV("PATH=/usr/local/bin:/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1",
			    "GIT_NO_LAZY_FETCH=1"),
	};

	capture_free(&capture);
	assert_ok(spawn_check(&spawn, &capture, &test_err));
	buf_chomp(&capture.out);
	return buf_str(&capture.out);
}

/* Makes a store of two commits, and returns a request for the second. */
static struct msg make_store(void)
{
	struct msg request = { 0 };

	sh("git init -q store; cd store; git config user.name a; git config user.email a@b\n"
	   "mkdir in out; echo 1 >top; echo 2 >in/a; echo 3 >out/b; ln -s top link\n"
	   "git add .; git commit -qm one; echo 4 >top; git commit -qam two");
	msg_add(&request, "base", sh("git -C store rev-parse HEAD"));
	msg_add(&request, "email", "t\"#\\@vmrun.invalid");
	return request;
}

static void remove_object(const char *name)
{
	AUTO_FREE char *script = xasprintf(
		"cd store; rm -f .git/objects/$(git rev-parse %s | sed 's|..|&/|')", name);

	sh(script);
}

static int create(const char *home, const struct msg *request)
{
	AUTO_FREE char *objects = xasprintf("%s/store/.git/objects", home);
	const struct user user = account_current(home);

	return clone_create(request, &user, "repo", objects, &test_err);
}

static void checks_out_the_base(void **state)
{
	AUTO(msg_free) struct msg request = make_store();

	assert_ok(create(*state, &request));
	assert_string_equal(sh("cd repo; git fsck; git status -sb; cat link"), "## work\n4");
	assert_string_equal(sh("git -C repo rev-parse origin/base"), msg_get(&request, "base"));
	assert_string_equal(sh("git -C repo config user.email"), msg_get(&request, "email"));
	assert_string_equal(sh("git -C repo remote get-url origin"), "vsock://host/repo");
	assert_string_equal(sh("cd repo; git gc -q; find .git/objects -name '*.pack'"), "");
	assert_false(gitdir_is_partial("repo"));
	assert_fails(create(*state, &request), "File exists");
}

static void plain_push_works_on_any_branch(void **state)
{
	AUTO(msg_free) struct msg request = make_store();

	assert_ok(create(*state, &request));
	assert_string_equal(
		sh("git init -q --bare inbox; cd repo\n"
		   "git config url.../inbox.insteadOf vsock://host/repo\n"
		   "git commit -qm x --allow-empty; git push -q; git status -sb\n"
		   "git switch -qc other origin/base; git push -q\n"
		   "git --git-dir=../inbox branch --format='%(refname) %(authorname)'"),
		"## work...origin/work\nrefs/heads/other a\nrefs/heads/work vmrun agent");
}

/* Offers the refs that a script prints, in which $old and $new are the store's two commits. */
static void offer(struct msg *request, const char *script)
{
	AUTO_FREE char *whole =
		xasprintf("old=$(git -C store rev-parse HEAD~) new=$(git -C store rev-parse HEAD)\n"
			  "printf '%%s refs/%%s\\n' %s",
			  script);
	AUTO_FREE char *refs = xasprintf("%s\n", sh(whole));

	msg_add(request, "offer", "");
	msg_add(request, "offer_refs", refs);
	msg_add(request, "offer_origin_head", "");
	msg_add(request, "offer_exclude", "");
}

static void a_send_moves_only_the_refs_that_the_task_left_alone(void **state)
{
	const struct user user = account_current(*state);
	AUTO(msg_free) struct msg request = make_store();
	AUTO(msg_free) struct msg send = { 0 };

	offer(&request,
	      "$old heads/a $old heads/in-use $old heads/main $old heads/moved $old tags/gone");
	assert_ok(create(*state, &request));
	assert_ok(offered_install(&request, &user, "repo", &test_err));
	sh("cd repo; git worktree add -q ../tree in-use; git commit -qm mine --allow-empty\n"
	   "git branch -f moved; git branch b; git branch c/d; git pack-refs --all");
	offer(&send, "$new heads/a/x $new heads/b/x $new heads/c $new heads/in-use $new heads/main "
		     "$new heads/moved $new tags/v1");
	for (int round = 0; round < 2; round++) {
		assert_ok(offered_update(&send, &user, "repo", &test_err));
		assert_string_equal(
			sh("git -C repo for-each-ref --format='%(refname:short)=%(subject)' "
			   "refs/heads refs/tags | xargs"),
			"a/x=two b=mine c/d=mine in-use=one main=two moved=mine work=mine v1=two");
	}
}

static void after_a_send_a_rebased_branch_is_pushed_and_no_other(void **state)
{
	const struct user user = account_current(*state);
	AUTO(msg_free) struct msg request = make_store();

	assert_ok(create(*state, &request));
	sh("git init -q --bare inbox; cd repo; git config url.../inbox.insteadOf "
	   "vsock://host/repo\n"
	   "for branch in other 'a/\"b'; do git switch -qc \"$branch\"; git push -q\n"
	   "git commit -q --amend -m \"$branch\"; done; ! git push -q");
	assert_ok(rebased_push_allow(&user, "repo", &test_err));
	assert_string_equal(
		sh("cd repo; git push -q; git switch -qc new; git push -q; git status -sb\n"
		   "git --git-dir=../inbox branch --format='%(refname:short)=%(subject)'"),
		"## new...origin/new\na/\"b=a/\"b\nnew=a/\"b\nother=two");
}

static void an_ignored_file_that_the_user_added_is_staged(void **state)
{
	const struct user user = account_current(*state);
	AUTO(msg_free) struct msg request = make_store();

	msg_add(&request, "dirty",
		sh("cd store; echo '*.log' >.gitignore; touch plain :a.log in/b.local c.mine\n"
		   "echo 5 >top; git add -f .; git commit -qm dirty; git rev-parse HEAD"));
	msg_add(&request, "ignore", "*.mine\n");
	assert_ok(create(*state, &request));
	assert_ok(offered_install(&request, &user, "repo", &test_err));
	test_write("repo/.git/info/exclude", "*.local\n");
	assert_ok(clone_stage_ignored(&request, &user, "repo", &test_err));
	assert_string_equal(sh("git -C repo status -s"),
			    "A  :a.log\nA  c.mine\nA  in/b.local\n M top\n?? .gitignore\n?? plain");
}

static void a_file_in_the_subfolders_way_does_not_stop_a_command(void **state)
{
	const struct user user = account_current(*state);
	AUTO(msg_free) struct msg request = { 0 };
	AUTO_FD int errors = creat("errors", 0600);
	AUTO_FREE char *dir = NULL;

	test_write("repo/sub", "");
	msg_add(&request, "subfolder", "sub");
	dir = workdir_choose(&request, &user, "repo", errors);
	assert_string_equal(dir, "repo");
	assert_contains(sh("cat errors"), "cannot start in repo/sub (Not a directory)");
}

static void starts_unborn_without_a_base(void **state)
{
	const struct msg request = { 0 };

	sh("git init -q store");
	assert_ok(create(*state, &request));
	assert_string_equal(sh("git -C repo status -sb"), "## No commits yet on work");
}

static void stops_at_shallow_commits(void **state)
{
	AUTO(msg_free) struct msg request = make_store();

	msg_add(&request, "shallow", sh("git -C store rev-parse HEAD"));
	remove_object("HEAD~");
	assert_ok(create(*state, &request));
	assert_string_equal(sh("cd repo; git fsck --no-dangling; git log --format=%s"), "two");
}

static void commits_beside_missing_files(void **state)
{
	AUTO(msg_free) struct msg request = make_store();

	msg_add_u64(&request, "partial", 1);
	msg_add(&request, "sparse", "/*\n!/*/\n/in/\n");
	msg_add_u64(&request, "sparse_cone", 1);
	remove_object("HEAD:out/b");
	assert_ok(create(*state, &request));
	assert_true(gitdir_is_partial("repo"));
	assert_string_equal(sh("cd repo; git status -s; git sparse-checkout list; echo *"),
			    "in\nin link top");
	assert_string_equal(sh("cd repo; echo 5 >in/a; git commit -qam x; git ls-tree -r HEAD |"
			       "cut -f2"),
			    "in/a\nlink\nout/b\ntop");
}

static void fails_in_the_words_of_git(void **state)
{
	AUTO(msg_free) struct msg request = make_store();

	remove_object("HEAD:in/a");
	assert_fails(create(*state, &request), "unable to read");
	assert_contains(test_err.text, "in/a");
}

static void refuses_a_base_that_is_no_id(void **state)
{
	AUTO(msg_free) struct msg request = { 0 };

	msg_add(&request, "base", "main");
	assert_fails(create(*state, &request), "'main' is not a SHA-1 commit id");
}

static void verifying_finds_lost_files(void **state)
{
	AUTO(msg_free) struct msg request = make_store();

	assert_ok(create(*state, &request));
	sh(": >repo/top");
	assert_fails(index_verify("repo", &test_err), "did not write all of top");
	sh("rm repo/out/b");
	assert_fails(index_verify("repo", &test_err), "did not write out/b");
	sh("truncate -s 100 repo/.git/index");
	assert_fails(index_verify("repo", &test_err), "cut short");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(checks_out_the_base),
		scratch_test(plain_push_works_on_any_branch),
		scratch_test(a_send_moves_only_the_refs_that_the_task_left_alone),
		scratch_test(after_a_send_a_rebased_branch_is_pushed_and_no_other),
		scratch_test(an_ignored_file_that_the_user_added_is_staged),
		scratch_test(a_file_in_the_subfolders_way_does_not_stop_a_command),
		scratch_test(starts_unborn_without_a_base),
		scratch_test(stops_at_shallow_commits),
		scratch_test(commits_beside_missing_files),
		scratch_test(fails_in_the_words_of_git),
		scratch_test(refuses_a_base_that_is_no_id),
		scratch_test(verifying_finds_lost_files),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
