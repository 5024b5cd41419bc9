#include <string.h>
#include <sys/stat.h>

#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "tests/unit/vmrun/state/project/fixture.h"

/* Launches, and asserts that the checkout is untouched and the bare clone sound. */
static void launch(struct fixture *f, const char *task, const char *rev)
{
	const char *before = test_snapshot(f->checkout.top);

	assert_ok(fixture_launch(f, task, rev));
	assert_string_equal(test_snapshot(f->checkout.top), before);
	assert_false(file_exists("ran"));
	test_git_fsck(f->project.bare_clone);
}

static void open_clone(struct fixture *f, const char *const *options)
{
	fixture_origin();
	fixture_clone(options);
	fixture_open(f, "repo");
}

static bool store_has(const struct fixture *f, const char *rev)
{
	const char *id = test_git("origin", "rev-parse", rev);

	return strstr(
		test_git(f->project.base_store, "cat-file", "--batch-all-objects", "--batch-check"),
		id);
}

static void imports_only_what_the_base_reaches(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	const char *head;
	struct stat st;

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	head = test_git("repo", "rev-parse", "HEAD");
	test_write("repo/.env", "secret");
	test_git("repo", "add", ".env");
	test_git("repo", "stash");
	test_git("repo", "replace", "--graft", "HEAD");
	test_git("repo", "update-index", "--split-index");
	fixture_set_traps();
	launch(&f, "t", NULL);

	assert_string_equal(msg_get(&f.clone, "base"), head);
	assert_null(msg_get(&f.clone, "shallow") ?: msg_get(&f.clone, "partial"));
	assert_string_equal(
		test_git(f.project.base_store, "cat-file", "--batch-all-objects", "--batch-check"),
		test_git("origin", "cat-file", "--batch-all-objects", "--batch-check"));
	assert_string_equal(test_git(f.project.bare_clone, "rev-parse", "refs/vmrun/t/base"), head);
	assert_ok(stat(f.project.dir, &st));
	assert_int_equal(st.st_mode & 0777, 0700);
}

static void later_imports_add_only_what_is_new(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	launch(&f, "a", NULL);
	launch(&f, "b", NULL);
	assert_int_equal(fixture_count_packs(&f), 1);
	test_git_commit("repo", "next", "next");
	launch(&f, "c", NULL);
	assert_contains(test_git(f.project.base_store, "count-objects", "-v"), "in-pack: 16\n");

	/* The checkout forgets a commit whose history the store has. */
	test_git("repo", "commit", "--amend", "-m", "other");
	test_git("repo", "reflog", "expire", "--expire=now", "--all");
	test_git("repo", "gc", "--prune=now");
	launch(&f, "d", NULL);
	assert_contains(test_git(f.project.base_store, "count-objects", "-v"), "in-pack: 19\n");
}

static void starts_from_no_commit(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };

	(void)state;
	test_git_init("My Répo!");
	fixture_open(&f, "My Répo!");
	assert_memory_equal(f.project.id, "my-r-po-", 8);
	assert_ok(fixture_launch(&f, "t", NULL));
	assert_null(msg_get(&f.clone, "base"));
	assert_ok(seed_purge(&f.project, "t", &test_err));
}

static void worktrees_share_a_project(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	AUTO(fixture_free) struct fixture linked = { 0 };

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	launch(&f, "b", NULL);
	test_git("repo", "worktree", "add", "../linked", "HEAD~1");
	test_git("linked", "sparse-checkout", "set", "--no-cone", "/in/");
	fixture_open(&linked, "linked");
	assert_string_equal(linked.project.dir, f.project.dir);
	launch(&linked, "a", NULL);
	assert_string_equal(msg_get(&linked.clone, "base"),
			    test_git("repo", "rev-parse", "HEAD~1"));
	assert_string_equal(msg_get(&linked.clone, "sparse"), "/in/\n");
	assert_null(msg_get(&linked.clone, "sparse_cone"));
	launch(&f, "c", NULL);
	assert_null(msg_get(&f.clone, "sparse"));
}

static void follows_a_shallow_clone_as_it_deepens(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	const char *clone;

	(void)state;
	open_clone(&f, ARGV("--depth=1"));
	clone = f.project.bare_clone;
	launch(&f, "a", NULL);
	assert_string_equal(msg_get(&f.clone, "shallow"), test_git("origin", "rev-parse", "HEAD"));
	test_git("repo", "fetch", "--deepen=1");
	launch(&f, "b", "HEAD~1");
	assert_string_equal(msg_get(&f.clone, "shallow"),
			    test_git("origin", "rev-parse", "HEAD~1"));
	assert_string_equal(test_git(clone, "rev-list", "--count", "refs/vmrun/a/base"), "2");
	test_git("repo", "fetch", "--unshallow");
	launch(&f, "c", NULL);
	assert_null(msg_get(&f.clone, "shallow"));
	assert_string_equal(test_git(clone, "rev-parse", "--is-shallow-repository"), "false");

	test_git("repo", "fetch", "--depth=1");
	test_git_commit("repo", "next", "next");
	launch(&f, "d", NULL);
	assert_string_equal(msg_get(&f.clone, "shallow"), test_git("origin", "rev-parse", "HEAD"));
	assert_string_equal(test_git(clone, "rev-parse", "--is-shallow-repository"), "false");
}

static void check_partial(const char *filter)
{
	AUTO(fixture_free) struct fixture f = { 0 };

	open_clone(&f, ARGV(filter));
	fixture_set_traps();
	launch(&f, "a", NULL);
	assert_true(project_is_partial(&f.project));
	assert_int_equal(msg_get_u64(&f.clone, "partial", 0), 1);
	assert_true(store_has(&f, "HEAD:in/file"));
	assert_false(store_has(&f, "HEAD~2:in/file"));
	launch(&f, "b", NULL);
	assert_int_equal(fixture_count_packs(&f), 1);
	assert_fails(fixture_launch(&f, "c", "HEAD~2"), "has not downloaded");
	assert_false(file_exists("ran"));
}

static void refuses_a_partial_clone_that_lost_a_commit(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	AUTO_FREE char *file = NULL;
	const char *lost;

	(void)state;
	open_clone(&f, ARGV("--filter=blob:none"));
	lost = test_git_commit("repo", "a", "1");
	test_git_commit("repo", "b", "2");
	file = xasprintf("repo/.git/objects/%.2s/%s", lost, lost + 2);
	assert_ok(unlink(file));
	assert_fails(fixture_launch(&f, "t", NULL), lost);
}

static void takes_a_blobless_clone(void **state)
{
	(void)state;
	check_partial("--filter=blob:none");
}

static void takes_a_treeless_clone(void **state)
{
	(void)state;
	check_partial("--filter=tree:0");
}

static void follows_a_growing_cone(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };

	(void)state;
	open_clone(&f, ARGV("--filter=blob:none", "--sparse"));
	test_git("repo", "sparse-checkout", "set", "--cone", "--sparse-index", "in");
	launch(&f, "a", NULL);
	assert_contains(msg_get(&f.clone, "sparse"), "/in/\n");
	assert_int_equal(msg_get_u64(&f.clone, "sparse_cone", 0), 1);
	assert_false(store_has(&f, "HEAD:out/file"));
	test_git("repo", "sparse-checkout", "add", "out");
	launch(&f, "b", NULL);
	assert_true(store_has(&f, "HEAD:out/file"));
}

static void four_launches_at_once_succeed(void **state)
{
	const char *const launches[][2] = {
		{ "a", "HEAD" }, { "b", "HEAD~1" }, { "c", "HEAD" }, { "d", "HEAD~2" }
	};
	AUTO(fixture_free) struct fixture f = { 0 };
	pid_t pids[ARRAY_LEN(launches)];

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	for (size_t i = 0; i < ARRAY_LEN(pids); i++) {
		pids[i] = fork();
		if (pids[i] == 0)
			_exit(fixture_launch(&f, launches[i][0], launches[i][1]) < 0);
	}
	for (size_t i = 0; i < ARRAY_LEN(pids); i++)
		assert_int_equal(spawn_wait(pids[i], &test_err), 0);
	assert_string_equal(test_git(f.project.bare_clone, "for-each-ref",
				     "--format=%(refname:lstrip=2)", "refs/vmrun/*/base"),
			    "a/base\nb/base\nc/base\nd/base");
	assert_contains(test_git(f.project.bare_clone, "count-objects", "-v"), "objects/d");
	test_git_fsck(f.project.bare_clone);
}

static void clears_what_a_kill_left(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };

	open_clone(&f, ARGV("--no-tags"));
	assert_ok(dir_make(f.project.dir, 0700, &test_err));
	assert_ok(chdir(f.project.dir));
	test_write("project.json.new", "{");
	test_write("base.git/config.new", "[");
	test_write("base.git/incoming/new.pack", "PACK");
	test_write("base.git/objects/pack/pack-0.pack", "PACK");
	test_write("clone.git/refs/vmrun/t/base.lock", "");
	assert_ok(seed_purge(&f.project, "t", &test_err));
	launch(&f, "t", NULL);
	assert_false(file_exists("base.git/incoming"));
	assert_int_equal(fixture_count_packs(&f), 1);
	assert_ok(chdir(*state));
}

static void purges_one_task_alone(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	AUTO_FREE char *objects = NULL;
	const char *kept;

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	objects = project_task_objects(&f.project, "t");
	assert_ok(seed_purge(&f.project, "t", &test_err));
	launch(&f, "t", NULL);
	launch(&f, "t-2", NULL);
	fixture_push(&f, "t", "a/b", "HEAD");
	kept = fixture_push(&f, "t-2", "work", "HEAD");
	test_git(f.project.bare_clone, "pack-refs", "--all");
	assert_fails(seed_purge(&f.project, "", &test_err), "not the name");
	assert_ok(seed_purge(&f.project, "t", &test_err));
	assert_ok(seed_purge(&f.project, "t", &test_err));
	assert_false(file_exists(objects));
	assert_string_equal(
		test_git(f.project.bare_clone, "for-each-ref", "--format=%(refname:rstrip=-3)"),
		"refs/heads/t-2\nrefs/heads/t-2\nrefs/vmrun/t-2\nrefs/vmrun/t-2\nrefs/vmrun/t-2");
	test_git_fsck(f.project.bare_clone);

	test_git("repo", "fetch", f.project.bare_clone, "t-2/work");
	assert_string_equal(test_git("repo", "rev-parse", "FETCH_HEAD"), kept);
	test_git(".", "clone", f.project.bare_clone, "copy");
	assert_string_equal(test_git("copy", "rev-parse", "origin/t-2/work"), kept);
	assert_ok(seed_purge(&f.project, "t-2", &test_err));
	assert_int_equal(test_git_status(f.project.bare_clone, "fsck"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(imports_only_what_the_base_reaches),
		scratch_test(later_imports_add_only_what_is_new),
		scratch_test(starts_from_no_commit),
		scratch_test(worktrees_share_a_project),
		scratch_test(follows_a_shallow_clone_as_it_deepens),
		scratch_test(takes_a_blobless_clone),
		scratch_test(refuses_a_partial_clone_that_lost_a_commit),
		scratch_test(takes_a_treeless_clone),
		scratch_test(follows_a_growing_cone),
		scratch_test(four_launches_at_once_succeed),
		scratch_test(clears_what_a_kill_left),
		scratch_test(purges_one_task_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
