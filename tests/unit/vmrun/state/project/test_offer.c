/* Which of the user's branches, tags and ignore rules a task is offered. */
#include "common/base/str.h"
#include "common/os/spawn.h"
#include "tests/unit/support/canary.h"
#include "tests/unit/vmrun/state/project/fixture.h"
#include "vmrun/state/project/fork_refs.h"
#include "vmrun/state/project/offered_objects.h"
#include "vmrun/state/project/seed_steps.h"
#include "vmrun/state/project/task_base.h"

static void sh(const char *script)
{
	assert_ok(spawn_check(&(struct spawn){ .argv = ARGV("sh", "-ec", script), .dir = "repo" },
			      NULL, &test_err));
}

static void open_clone(struct fixture *f, const char *const *options)
{
	fixture_origin();
	fixture_clone(options);
	fixture_open(f, "repo");
}

static bool serves(const struct fixture *f, const char *task, const char *text)
{
	AUTO_FREE char *dir = task_base_dir(&f->project, task);

	return canary_is_under(dir, text);
}

/* Has git check that the task's base is whole under the offered refs, and lists them. */
static const char *offered(const struct fixture *f, const char *task, const char *pattern)
{
	AUTO_FREE char *dir = task_base_dir(&f->project, task);

	assert_ok(spawn_check(
		&(struct spawn){
			.argv = ARGV("sh", "-ec",
				     "rm -rf view; git init -q --bare view; cp -r \"$0\"/* view",
				     dir) },
		NULL, &test_err));
	test_write("view/packed-refs", msg_get(&f->clone, "offer_refs"));
	test_git("view", "rev-list", "--objects", "--all", "--quiet");
	return test_git("view", "for-each-ref", "--format=%(refname:short)", pattern);
}

static size_t count_lines(const char *text)
{
	size_t count = *text != '\0';

	for (; *text; text++)
		count += *text == '\n';
	return count;
}

static void only_the_users_refs_are_offered(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	sh("add() { git checkout -q --detach main; echo $2 >f; git add f; git commit -qm x\n"
	   "git update-ref $1 HEAD; }\n"
	   "add refs/heads/side control; git tag -am Tag v1; git tag -am Tree tree HEAD^{tree}\n"
	   "add refs/remotes/vmrun/t/work secret-1; add refs/original/x secret-2\n"
	   "add refs/heads/work/x secret-3; add refs/remotes/origin/base secret-4\n"
	   "git checkout -q main; echo secret-5 >top; git stash -q\n"
	   "echo 1234567890123456789012345678901234567890 >.git/refs/heads/broken");
	fixture_set_traps();
	assert_ok(fixture_launch(&f, "t", NULL));
	assert_string_equal(offered(&f, "t", "refs"), "main\nside\norigin/main\nv1");
	assert_string_equal(msg_get(&f.clone, "offer_origin_head"), "refs/remotes/origin/main");
	assert_string_equal(msg_get(&f.clone, "tracking"), "main");
	assert_true(serves(&f, "t", "control"));
	assert_false(serves(&f, "t", "secret-"));
	assert_int_not_equal(access("ran", F_OK), 0);
}

static void a_deleted_branch_reaches_no_later_task(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	const char *merged;

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	test_git("repo", "checkout", "-qb", "side");
	merged = test_git_commit("repo", "file", "built-on");
	test_git_commit("repo", "file", "token");
	sh("git tag -am token-in-a-tag v1 main; git checkout -q main");
	assert_ok(fixture_launch(&f, "first", NULL));
	fixture_push(&f, "first", "latest", merged);
	sh("git branch -D side; git tag -d v1");
	assert_ok(fixture_launch(&f, "second", NULL));
	f.from = "first";
	assert_ok(fixture_launch(&f, "heir", NULL));
	assert_true(serves(&f, "first", "^token$") && serves(&f, "first", "token-in-a-tag"));
	assert_false(serves(&f, "second", "token") || serves(&f, "heir", "token"));

	/* A fork's disk has the refs, so it needs their objects. */
	assert_ok(
		fork_refs_write(&f.project, "fork", "first", &(struct fork_refs){ 0 }, &test_err));
	assert_true(serves(&f, "fork", "token-in-a-tag"));

	assert_ok(seed_purge(&f.project, "first", &test_err));
	sh("rm ../state*/projects/*/base.git/objects/pack/offered-*");
	assert_string_equal(test_git(f.project.bare_clone, "show", "heir/latest:file"), "built-on");
}

static void a_hidden_git_folder_offers_nothing(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	assert_ok(fixture_launch(&f, "t", NULL));
	for (const char *const *glob = ARGV("*.sqlite", ".git", ".git/", "/.git/objects"); *glob;
	     glob++) {
		AUTO(seed_free)
		struct seed seed = { .project = &f.project,
				     .checkout = &f.checkout,
				     .task = "t",
				     .base = msg_get(&f.clone, "base") };

		assert_ok(hide_add(&seed.hiding.hide, *glob, &test_err));
		assert_ok(seed_send(&seed, &test_err));
		assert_int_equal(msg_get(&seed.request, "offer") != NULL,
				 str_eq(*glob, "*.sqlite"));
	}
}

static void a_shallow_branch_is_cut_where_the_users_is(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };

	(void)state;
	open_clone(&f, ARGV("--depth=1"));
	test_git_commit("origin", "top", "skipped");
	test_git_commit("origin", "top", "newest");
	test_git("repo", "fetch", "--depth=1");
	assert_ok(fixture_launch(&f, "t", NULL));
	assert_string_equal(offered(&f, "t", "refs"), "main\norigin/main");
}

/* main is the oldest branch, and v0 the oldest tag. */
static void thousands_of_refs_are_cut_to_the_limits(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	size_t packs;

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	sh("git checkout -q --detach; base=$(git rev-parse HEAD); git pack-refs --all\n"
	   "commit() { printf 'commit refs/heads/%s\\ncommitter A <a@b> %s +0000\\ndata 0\\nfrom "
	   "%s\\n' $1 $2 $base; }\n"
	   "{ commit main 1; for n in $(seq 40); do commit new/$n 1$n; done\n"
	   "printf 'tag v0\\nfrom %s\\ntagger A <a@b> 1 +0000\\ndata 0\\n' $base; } | git "
	   "fast-import --quiet\n"
	   "sed -i '/^#/d' .git/packed-refs\n"
	   "seq -f \"$base refs/tags/t%g\" 6000 >>.git/packed-refs\n"
	   "seq -f \"$base refs/remotes/origin/r%g\" 2000 >>.git/packed-refs");
	assert_ok(fixture_launch(&f, "t", NULL));
	assert_int_equal(count_lines(offered(&f, "t", "refs/tags")), OFFER_TAGS_MAX);
	assert_string_equal(offered(&f, "t", "refs/tags/v0"), "");
	assert_int_equal(count_lines(offered(&f, "t", "refs/heads")), OFFERED_TIPS_MAX);
	assert_string_equal(offered(&f, "t", "refs/heads/main"), "main");
	assert_string_equal(offered(&f, "t", "refs/heads/new/40"), "new/40");
	assert_int_equal(count_lines(offered(&f, "t", "refs/remotes")),
			 OFFER_BRANCHES_MAX - OFFERED_TIPS_MAX);
	packs = fixture_count_packs(&f);
	assert_ok(fixture_launch(&f, "again", NULL));
	assert_int_equal(fixture_count_packs(&f), packs);
}

static void a_large_or_damaged_branch_holds_back_no_main_one(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	sh("git checkout -qb large; head -c 65M /dev/zero >large; git -c core.compression=0 add "
	   "large\n"
	   "git commit -qm Large; git checkout -q main; git commit -qm Ahead --allow-empty");
	assert_ok(fixture_launch(&f, "a", "main~"));
	assert_string_equal(offered(&f, "a", "refs/heads"), "main");

	sh("git branch -D large; git commit -qm Lost --allow-empty; git commit -qm Tip "
	   "--allow-empty\n"
	   "rm .git/objects/$(git rev-parse HEAD~ | sed 's|..|&/|')");
	assert_ok(fixture_launch(&f, "b", "origin/main"));
	assert_string_equal(offered(&f, "b", "refs"), "origin/main");
	assert_contains(buf_str(&f.notes), "is damaged (1): refs/heads/main");
}

static void ignore_rules_come_whole_or_not_at_all(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	test_write("repo/.git/info/exclude", "# private\n*.a\n\\#b\n!keep.a");
	sh("echo '*.global' >../rules; git config core.excludesFile ../rules");
	assert_ok(fixture_launch(&f, "a", NULL));
	assert_string_equal(msg_get(&f.clone, "offer_exclude"), "*.a\n\\#b\n!keep.a\n");
	assert_string_equal(msg_get(&f.clone, "ignore"), "*.global\n");

	sh("seq 100000 >../rules");
	assert_ok(fixture_launch(&f, "b", NULL));
	assert_string_equal(msg_get(&f.clone, "ignore"), "");
	assert_contains(buf_str(&f.notes), "global ignore file is left out");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(only_the_users_refs_are_offered),
		scratch_test(a_deleted_branch_reaches_no_later_task),
		scratch_test(a_hidden_git_folder_offers_nothing),
		scratch_test(a_shallow_branch_is_cut_where_the_users_is),
		scratch_test(thousands_of_refs_are_cut_to_the_limits),
		scratch_test(a_large_or_damaged_branch_holds_back_no_main_one),
		scratch_test(ignore_rules_come_whole_or_not_at_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
