/* Besides what it is offered, a task's part of the base store holds only what its base reaches. */
#include <sys/stat.h>

#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "tests/unit/support/canary.h"
#include "tests/unit/vmrun/state/project/fixture.h"
#include "vmrun/state/project/history_cache.h"
#include "vmrun/state/project/import.h"
#include "vmrun/state/project/task_base.h"

static void sh(const char *dir, const char *script)
{
	assert_ok(spawn_check(&(struct spawn){ .argv = ARGV("sh", "-ec", script), .dir = dir },
			      NULL, &test_err));
}

static bool serves(const struct fixture *f, const char *task, const char *text)
{
	AUTO_FREE char *dir = task_base_dir(&f->project, task);

	return canary_is_under(dir, text);
}

/* Launches, and compares the task's history with what rev reaches in the checkout. */
static void launch_exactly(struct fixture *f, const char *task, const char *rev)
{
	AUTO_FREE char *script =
		xasprintf("git rev-list --objects --no-object-names %s | sort >../reached; test -s "
			  "../reached\n"
			  "for index in ../state*/projects/*/bases/%s/objects/pack/pack-*.idx; do\n"
			  "git show-index <\"$index\"; done | cut -d' ' -f2 | sort -u | diff "
			  "../reached - >&2",
			  rev, task);

	assert_ok(fixture_launch(f, task, rev));
	sh("repo", script);
	test_git(f->project.bare_clone, "fsck");
}

static void open_clone(struct fixture *f, const char *const *options)
{
	fixture_origin();
	fixture_clone(options);
	fixture_open(f, "repo");
}

static void a_scrubbed_token_stays_with_the_task_that_was_given_it(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	launch_exactly(&f, "earlier", "HEAD");
	test_git("repo", "lfs", "install", "--local");
	test_git_commit("repo", ".gitattributes", "*.bin filter=lfs -text\n");
	test_git_commit("repo", "kept.bin", "large-control");
	test_git_commit("repo", "token.bin", "large-token");
	test_git_commit("repo", "token", "small-token");
	launch_exactly(&f, "given", "HEAD");
	test_git("repo", "reset", "-q", "--hard", "HEAD~2");
	launch_exactly(&f, "later", "HEAD");

	assert_true(serves(&f, "given", "small-token") && serves(&f, "given", "large-token"));
	assert_true(serves(&f, "later", "large-control"));
	assert_false(serves(&f, "later", "-token") || serves(&f, "earlier", "-token"));

	f.from = "later";
	launch_exactly(&f, "heir", "HEAD");
	assert_true(serves(&f, "heir", "large-control"));
	assert_false(serves(&f, "heir", "-token"));
}

static void another_repository_at_the_same_path_gets_nothing(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	launch_exactly(&f, "a", "HEAD");
	sh(".", "rm -rf repo; git init -q repo");
	assert_ok(fixture_launch(&f, "b", NULL));
	assert_true(serves(&f, "a", "outside"));
	assert_false(serves(&f, "b", "outside"));
	test_git_commit("repo", "other", "other");
	launch_exactly(&f, "c", "HEAD");
}

static void add_commits(unsigned count)
{
	AUTO_FREE char *script =
		xasprintf("for n in $(seq %u); do\n"
			  "printf 'commit refs/heads/main\\ncommitter A <a@b> now\\ndata 0\\n'\n"
			  "[ $n -gt 1 ] || echo from main^0; done | git fast-import --quiet "
			  "--date-format=now",
			  count);

	sh("repo", script);
}

/* Asserts how many of the store's packs hold the repository's first file. */
static void assert_copies(const struct fixture *f, unsigned count)
{
	AUTO_FREE char *script = xasprintf(
		"test %u = $(for index in *.idx; do git show-index <$index; done | grep -c %s)",
		count, test_git("origin", "rev-parse", "HEAD:out/file"));
	AUTO_FREE char *dir = xasprintf("%s/objects/pack", f->project.base_store);

	sh(dir, script);
}

static void a_long_history_is_copied_once(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	add_commits(IMPORT_SETTLED_COMMITS);
	launch_exactly(&f, "a", "HEAD");
	test_git("repo", "commit", "--allow-empty", "--amend", "-m", "other");
	launch_exactly(&f, "b", "HEAD");
	launch_exactly(&f, "c", "HEAD~100");
	add_commits(2 * IMPORT_SETTLED_COMMITS);
	launch_exactly(&f, "d", "HEAD");
	assert_copies(&f, 1);
}

static void branches_share_what_lies_behind_their_fork(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	for (const char *const *name = ARGV("a", "b", "c", "d"); *name; name++) {
		test_git("repo", "checkout", "-qb", *name, "main");
		test_git_commit("repo", *name, *name);
		launch_exactly(&f, *name, "HEAD");
	}
	assert_copies(&f, 2);
}

static void packs_do_not_pile_up(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	const char *work;

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	test_git_commit("repo", "token", "token");
	launch_exactly(&f, "kept", "HEAD");
	work = fixture_push(&f, "kept", "work", "HEAD");
	test_git("repo", "reset", "-q", "--hard", "HEAD~");
	/* As a copy of the state would, this leaves each file with one link. */
	sh(f.project.dir, "cp -r bases copy; rm -r bases; mv copy bases");
	for (int i = 0; i < IMPORT_PACKS_MAX + HISTORY_CACHE_PACKS_MAX + 8; i++) {
		assert_ok(seed_purge(&f.project, "t", &test_err));
		add_commits(1);
		assert_ok(fixture_launch(&f, "t", NULL));
	}
	launch_exactly(&f, "t", "HEAD");
	assert_in_range(fixture_count_packs(&f), 2, IMPORT_PACKS_MAX + HISTORY_CACHE_PACKS_MAX + 1);
	sh(f.project.dir, "test $(ls bases/t/objects/pack/*.idx | wc -l) -le 16");
	assert_string_equal(test_git(f.project.bare_clone, "cat-file", "-t", work), "commit");
	assert_copies(&f, 2);
}

static void a_shallow_task_outlives_the_deeper_history_of_another(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	AUTO_FREE char *histories = NULL;

	(void)state;
	open_clone(&f, ARGV("--depth=1"));
	launch_exactly(&f, "shallow", "HEAD");
	test_git("repo", "fetch", "--unshallow");
	launch_exactly(&f, "deep", "HEAD");
	assert_true(serves(&f, "deep", "^old"));
	assert_false(serves(&f, "shallow", "^old"));

	assert_ok(seed_purge(&f.project, "deep", &test_err));
	histories = xasprintf("%s/histories", f.project.base_store);
	assert_ok(dir_remove(histories, &test_err));
	assert_ok(history_cache_prune(&f.project, &test_err));
	assert_int_equal(fixture_count_packs(&f), 1);
	test_git_fsck(f.project.bare_clone);
}

static void a_task_of_an_earlier_release_keeps_all_it_had_and_gains_nothing(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };

	(void)state;
	open_clone(&f, ARGV("--no-tags"));
	test_git_commit("repo", "token", "old-token");
	launch_exactly(&f, "gone", "HEAD");
	test_git("repo", "reset", "-q", "--hard", "HEAD~");
	launch_exactly(&f, "old", "HEAD");
	assert_ok(seed_purge(&f.project, "gone", &test_err));
	sh(f.project.dir, "rm -r bases base.git/histories");
	assert_true(serves(&f, "old", "old-token"));

	test_git_commit("repo", "token", "new-token");
	launch_exactly(&f, "new", "HEAD");
	assert_true(serves(&f, "old", "old-token") && serves(&f, "new", "new-token"));
	assert_false(serves(&f, "old", "new-token") || serves(&f, "new", "old-token"));
}

static unsigned times_given;

/* Tasks are kept, so that the store has all that any was given. */
static void look(const char *checkout, bool is_clean)
{
	static unsigned count;
	AUTO(fixture_free) struct fixture f = { .changes = SEED_TAKE_CHANGES };
	AUTO_FREE char *task = xasprintf("t%u", ++count);
	AUTO_FREE char *objects = NULL;

	fixture_open(&f, checkout);
	assert_ok(fixture_launch(&f, task, NULL));
	if (!is_clean) {
		times_given += serves(&f, task, CANARY);
		return;
	}
	objects = project_task_objects(&f.project, task);
	assert_false(serves(&f, task, CANARY) || canary_is_under(objects, CANARY));
	assert_true(serves(&f, task, CANARY_CONTROL));
}

static void a_later_task_never_has_the_canary(void **state)
{
	(void)state;
	canary_play(".", look);
	assert_int_not_equal(times_given, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_scrubbed_token_stays_with_the_task_that_was_given_it),
		scratch_test(another_repository_at_the_same_path_gets_nothing),
		scratch_test(a_long_history_is_copied_once),
		scratch_test(branches_share_what_lies_behind_their_fork),
		scratch_test(packs_do_not_pile_up),
		scratch_test(a_shallow_task_outlives_the_deeper_history_of_another),
		scratch_test(a_task_of_an_earlier_release_keeps_all_it_had_and_gains_nothing),
		scratch_test(a_later_task_never_has_the_canary),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
