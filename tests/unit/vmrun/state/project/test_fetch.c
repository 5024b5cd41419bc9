#include "common/base/str.h"
#include "common/os/file.h"
#include "tests/unit/vmrun/state/project/fixture.h"
#include "vmrun/state/work/tracking_refs.h"

static void start(struct fixture *f, const char *const *clone_options)
{
	fixture_origin();
	fixture_clone(clone_options);
	fixture_open(f, "repo");
	assert_ok(fixture_launch(f, "t", NULL));
}

/* The files of the checkout, less those that a fetch may change. */
static char *snapshot_rest(void)
{
	const char *all = test_snapshot("repo");
	AUTO(strv_free) struct strv lines = { 0 };
	struct buf rest = { 0 };

	strv_split(&lines, all, strlen(all), '\n');
	for (size_t i = 0; i < lines.len; i++) {
		const char *line = lines.items[i];

		if (!str_after(line, "./.git ") && !str_after(line, "./.git/refs/remotes ") &&
		    !str_after(line, "./.git/refs/remotes/vmrun") &&
		    !str_after(line, "./.git/objects/pack"))
			buf_printf(&rest, "%s\n", line);
	}
	return buf_take(&rest);
}

static int fetch(const struct fixture *f, const char *name, struct ref_list *changed)
{
	AUTO_FREE char *copy = xstrdup(name);
	const struct task task = { .name = copy, .project = f->project, .launched = true };

	return tracking_refs_update(".", &task, 1, &f->checkout, changed, &test_err);
}

/* expected has "+B " for each branch that is set, and "-B " for each that is removed. */
static void assert_fetches(const struct fixture *f, const char *task, const char *expected)
{
	AUTO(ref_list_free) struct ref_list changed = { 0 };
	AUTO(buf_free) struct buf summary = { 0 };
	AUTO_FREE char *before = snapshot_rest();
	AUTO_FREE char *after = NULL;

	assert_ok(fetch(f, task, &changed));
	for (size_t i = 0; i < changed.len; i++)
		buf_printf(&summary, "%c%s ", changed.items[i].oid[0] ? '+' : '-',
			   changed.items[i].name + strlen("vmrun//") + strlen(task));
	assert_string_equal(buf_str(&summary), expected);
	after = snapshot_rest();
	assert_string_equal(after, before);
	assert_false(file_exists("ran"));
}

static void check_fetch(const char *const *clone_options)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	const char *tip;

	start(&f, clone_options);
	fixture_set_traps();
	assert_fetches(&f, "t", "+latest ");
	tip = fixture_push(&f, "t", "work", "HEAD");
	fixture_set_ref(&f, "refs/tags/v1", tip);
	assert_fetches(&f, "t", "+work ");
	tip = fixture_push(&f, "t", "work", tip);
	assert_fetches(&f, "t", "+work ");
	assert_fetches(&f, "t", "");
	assert_string_equal(test_git("repo", "rev-parse", "vmrun/t/work"), tip);
	test_git("repo", "config", "--unset", "core.fsmonitor");
	test_git_fsck("repo");
}

static void fetches_into_a_plain_clone(void **state)
{
	(void)state;
	check_fetch(ARGV("--no-tags"));
}

static void fetches_into_a_shallow_clone(void **state)
{
	(void)state;
	check_fetch(ARGV("--depth=1"));
}

static void fetches_into_a_sparse_blobless_clone(void **state)
{
	(void)state;
	check_fetch(ARGV("--filter=blob:none", "--sparse"));
}

static void fetches_into_a_treeless_clone(void **state)
{
	(void)state;
	check_fetch(ARGV("--filter=tree:0"));
}

static void mirrors_one_task_alone(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	const char *tip, *replaced;

	(void)state;
	start(&f, ARGV("--no-tags"));
	assert_ok(fixture_launch(&f, "t-2", NULL));
	fixture_push(&f, "t-2", "other", "HEAD");
	tip = fixture_push(&f, "t", "a", "HEAD");
	replaced = fixture_push(&f, "t", "work", tip);
	assert_fetches(&f, "t-2", "+latest +other ");
	assert_fetches(&f, "t", "+a +latest +work ");
	fixture_set_ref(&f, "refs/heads/t/a", "");
	fixture_set_ref(&f, "refs/heads/t/a/b", tip);
	fixture_set_ref(&f, "refs/vmrun/t/replaced/1-1/work", replaced);
	fixture_set_ref(&f, "refs/heads/t/work", tip);
	assert_fetches(&f, "t", "+a/b +saved/replaced/1-1/work +work -a ");
	assert_string_equal(
		test_git("repo", "for-each-ref", "--format=%(refname:short)", "refs/remotes/vmrun"),
		"vmrun/t-2/latest\nvmrun/t-2/other\nvmrun/t/a/b\nvmrun/t/latest\n"
		"vmrun/t/saved/replaced/1-1/work\nvmrun/t/work");
}

/* Moves "repo" to a new commit of its origin's, and prunes the one that it was at. */
static void lose_the_base(const char *fetch_option)
{
	const char *base = test_git("repo", "rev-parse", "HEAD");

	test_git("origin", "commit", "--amend", "-m", "rewritten");
	test_git("repo", "fetch", fetch_option);
	test_git("repo", "checkout", "-B", "main", "origin/main");
	test_git("repo", "reflog", "expire", "--expire=now", "--all");
	test_git("repo", "gc", "--prune=now");
	assert_int_not_equal(test_git_status("repo", "cat-file", "-e", base), 0);
}

static void brings_back_a_pruned_base(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };

	(void)state;
	start(&f, ARGV("--no-tags"));
	fixture_push(&f, "t", "work", "HEAD");
	lose_the_base("--force");
	assert_fetches(&f, "t", "+latest +work ");
	test_git_fsck("repo");
}

static void brings_back_a_commit_that_only_a_stale_graph_knows(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	const char *base;

	(void)state;
	fixture_origin();
	fixture_clone(ARGV("--no-tags"));
	/* Empty, so that no missing tree gives its loss away. */
	test_git("repo", "commit", "--allow-empty", "-m", "base");
	base = test_git("repo", "rev-parse", "HEAD");
	fixture_open(&f, "repo");
	assert_ok(fixture_launch(&f, "t", NULL));
	test_git("repo", "commit-graph", "write", "--reachable");
	test_git("repo", "reset", "--hard", "HEAD~");
	test_git("repo", "reflog", "expire", "--expire=now", "--all");
	test_git("repo", "prune");
	assert_int_not_equal(test_git_status("repo", "cat-file", "-e", base), 0);
	assert_fetches(&f, "t", "+latest ");
	test_git("repo", "cat-file", "-e", base);
}

static void says_when_a_shallow_clone_dropped_the_base(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	AUTO(ref_list_free) struct ref_list changed = { 0 };

	(void)state;
	start(&f, ARGV("--depth=1"));
	fixture_push(&f, "t", "work", "HEAD");
	lose_the_base("--depth=1");
	assert_fails(fetch(&f, "t", &changed), "--unshallow");
	assert_string_equal(test_git("repo", "for-each-ref", "refs/remotes/vmrun"), "");
	assert_int_equal(test_git_status("repo", "fsck"), 0);
	test_git("repo", "gc");
	test_git("repo", "fetch", "--unshallow");
	assert_fetches(&f, "t", "+latest +work ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(fetches_into_a_plain_clone),
		scratch_test(fetches_into_a_shallow_clone),
		scratch_test(fetches_into_a_sparse_blobless_clone),
		scratch_test(fetches_into_a_treeless_clone),
		scratch_test(mirrors_one_task_alone),
		scratch_test(brings_back_a_pruned_base),
		scratch_test(brings_back_a_commit_that_only_a_stale_graph_knows),
		scratch_test(says_when_a_shallow_clone_dropped_the_base),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
