/* Picking into each kind of checkout. */
#include "common/os/dir.h"
#include "common/os/file.h"
#include "tests/unit/vmrun/review/pick/rig.h"
#include "vmrun/state/store/teardown.h"

#define SOME_COMMIT "1111111111111111111111111111111111111111"
#define OTHER_COMMIT "2222222222222222222222222222222222222222"

static void make_origin(void)
{
	test_git_init("origin");
	test_git("origin", "config", "uploadpack.allowFilter", "true");
	test_git_commit("origin", "far/away", "away\n");
	write_numbered("origin/near/f", "line ", 0, NULL);
	rig_commit("origin");
}

/* Once the clone is made its origin goes, so that any fetch would fail. */
static void clone_origin(const char *dir, const char *option, const char *second_option)
{
	AUTO_FREE char *url = xasprintf("file://%s/origin", dir);

	make_origin();
	test_git(".", "clone", "--quiet", option, second_option, url, "checkout");
	assert_ok(dir_remove("origin", &test_err));
}

static void load_draft(struct rig *rig, const char *dir)
{
	test_task_start(&rig->task, dir);
	write_numbered("guest/near/f", "line ", 5, "guest");
	rig_load(rig);
	rig_choose_all(rig, 1);
}

static void assert_picks_the_draft(struct rig *rig)
{
	const char *top = rig->task.checkout.top;

	assert_ok(rig_publish(rig));
	assert_string_equal(test_git(top, "rev-parse", "picked^{tree}"),
			    git_oid_tostr_s(&rig->task.draft.tip_tree));
	test_git(top, "fsck", "--no-dangling");
}

static void assert_picks_onto_newer(struct rig *rig)
{
	const char *top = rig->task.checkout.top;
	AUTO_FREE char *path = xasprintf("%s/near/f", top);

	write_numbered(path, "line ", 20, "user");
	rig_commit(top);
	rig->target.onto = "HEAD";
	assert_ok(rig_publish(rig));
	assert_contains(test_git(top, "show", "picked:near/f"), "guest");
	assert_contains(test_git(top, "show", "picked:near/f"), "user");
	test_git(top, "fsck", "--no-dangling");
}

static void check_checkout(const char *dir)
{
	AUTO(rig_free) struct rig rig = { 0 };

	load_draft(&rig, dir);
	assert_picks_the_draft(&rig);
	assert_picks_onto_newer(&rig);
}

static void linked_worktree(void **state)
{
	(void)state;
	make_origin();
	test_git("origin", "worktree", "add", "--quiet", "../linked");
	check_checkout("linked");
}

static void shallow_clone(void **state)
{
	clone_origin(*state, "--depth=1", "--no-tags");
	check_checkout("checkout");
	assert_string_equal(test_git("checkout", "rev-list", "--count", "picked"), "3");
}

static void blobless_clone(void **state)
{
	clone_origin(*state, "--filter=blob:none", "--no-tags");
	check_checkout("checkout");
}

static void clone_that_borrows_its_objects(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	make_origin();
	test_git(".", "clone", "--quiet", "--shared", "origin", "checkout");
	load_draft(&rig, "checkout");
	rig.target.onto = test_git_commit("origin", "newer", "1\n");
	assert_ok(rig_publish(&rig));
	assert_blob(&rig, "picked:newer", "1\n");
	assert_contains(test_git("checkout", "show", "picked:near/f"), "guest");
}

static void split_index_and_worktree_config(void **state)
{
	(void)state;
	make_origin();
	test_git("origin", "config", "core.repositoryFormatVersion", "1");
	test_git("origin", "config", "extensions.worktreeConfig", "true");
	test_git("origin", "config", "--worktree", "core.splitIndex", "true");
	test_git("origin", "update-index", "--split-index");
	check_checkout("origin");
}

static void sparse_clone_that_lacks_a_moved_file(void **state)
{
	AUTO_FREE char *url = xasprintf("file://%s/origin", (char *)*state);
	AUTO(rig_free) struct rig rig = { 0 };
	const char *absent;

	make_origin();
	absent = test_git("origin", "rev-parse", "HEAD:far/away");
	test_git(".", "clone", "--quiet", "--filter=blob:none", "--sparse", url, "checkout");
	test_git("checkout", "sparse-checkout", "set", "--sparse-index", "near");
	assert_ok(dir_remove("origin", &test_err));
	test_task_start(&rig.task, "checkout");
	write_numbered("guest/near/f", "line ", 5, "guest");
	test_git("guest", "add", "near/f");
	test_git("guest", "update-index", "--force-remove", "far/away");
	test_git("guest", "update-index", "--add", "--cacheinfo", "100644", absent, "far/moved");
	test_git("guest", "update-ref", "HEAD",
		 test_git("guest", "commit-tree", "-p", "HEAD", "-m", "Work",
			  test_git("guest", "write-tree", "--missing-ok")));
	test_task_push(&rig.task, "latest");
	rig_reload(&rig);
	rig_choose_all(&rig, 1);
	assert_picks_the_draft(&rig);
	assert_picks_onto_newer(&rig);
}

static void submodule(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	make_origin();
	assert_ok(dir_make("origin/sub", 0755, &test_err));
	test_git("origin", "update-index", "--add", "--cacheinfo", "160000", SOME_COMMIT, "sub");
	rig_commit("origin");
	load_draft(&rig, "origin");
	test_git("guest", "update-index", "--cacheinfo", "160000", OTHER_COMMIT, "sub");
	rig_load(&rig);
	rig_choose(&rig, "near/f", ITEM_HUNK, 1);
	rig_choose(&rig, "sub", ITEM_FILE, 2);
	assert_fails(rig_publish(&rig), "it points at a commit whose content review cannot show");

	/* Moving it to another path brings no new lines. */
	test_git("guest", "update-index", "--cacheinfo", "160000", SOME_COMMIT, "sub");
	assert_int_equal(rename("guest/sub", "guest/moved"), 0);
	test_git("guest", "update-index", "--add", "--cacheinfo", "160000", SOME_COMMIT, "moved");
	rig_load(&rig);
	rig_choose_all(&rig, 1);
	assert_picks_the_draft(&rig);
	assert_picks_onto_newer(&rig);
}

static void empty_base(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	test_git_init("checkout");
	load_draft(&rig, "checkout");
	assert_picks_the_draft(&rig);
	assert_string_equal(test_git("checkout", "rev-list", "--count", "picked"), "1");

	test_git_commit("checkout", "first", "first\n");
	rig.target.onto = "main";
	assert_ok(rig_publish(&rig));
	assert_string_equal(test_git("checkout", "ls-tree", "--name-only", "picked"),
			    "first\nnear");
}

static void pruned_base(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	make_origin();
	load_draft(&rig, "origin");
	test_git("origin", "reset", "--quiet", "--hard", "HEAD~");
	test_git("origin", "reflog", "expire", "--expire=now", "--all");
	test_git("origin", "prune");
	assert_int_not_equal(test_git_status("origin", "cat-file", "-e", rig.task.draft.base), 0);
	assert_picks_the_draft(&rig);
	assert_string_equal(test_git("origin", "rev-parse", "picked~"), rig.task.draft.base);
}

static void discarded_task(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	make_origin();
	load_draft(&rig, "origin");
	pick_free(&rig.pick);
	draft_free(&rig.task.draft);
	assert_ok(teardown_discard(&rig.task.record, &test_err));
	assert_ok(draft_open(&rig.task.places, TEST_TASK, &rig.task.draft, &test_err));
	rig_reload(&rig);
	rig_choose_all(&rig, 1);
	assert_picks_the_draft(&rig);
}

static void assert_in_lfs(const struct rig *rig, const char *path, const char *content)
{
	AUTO_FREE char *name = xasprintf("picked:%s", path);
	const char *pointer = test_git("checkout", "cat-file", "blob", name);
	AUTO_FREE char *with_end = xasprintf("%s\n", pointer);

	assert_contains(pointer, "oid sha256:");
	assert_string_equal(test_git_input(rig->task.checkout.top, with_end, "lfs", "smudge"),
			    content);
	assert_int_not_equal(
		test_git_status("checkout", "cat-file", "-e",
				test_git_input("checkout", content, "hash-object", "--stdin")),
		0);
}

static void large_files(void **state)
{
	static const char pointer[] =
		"version https://git-lfs.github.com/spec/v1\n"
		"oid sha256:" SOME_COMMIT "111111111111111111111111\nsize 5\n";
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	rig_start(&rig, ARGV(".gitattributes", "*.bin filter=lfs\n", "sub/.gitattributes",
			     "small.bin -filter\n*.dat filter=lfs\n", "was-large", pointer));
	test_git("checkout", "config", "lfs.storage", "elsewhere");
	test_write("guest/.gitattributes", "*.txt filter=lfs\n");
	test_write("guest/was-large", "changed");
	test_write("guest/deep/new.bin", "new");
	test_write("guest/sub/new.dat", "data");
	test_write("guest/sub/small.bin", "small");
	test_write("guest/empty.bin", "");
	test_write("guest/plain.txt", "plain");
	rig_load(&rig);
	rig_choose_all(&rig, 1);
	rig_choose(&rig, "was-large", ITEM_FILE, 2);
	assert_ok(rig_publish(&rig));
	assert_true(file_exists("checkout/.git/elsewhere/objects"));
	assert_in_lfs(&rig, "was-large", "changed");
	assert_in_lfs(&rig, "deep/new.bin", "new");
	assert_in_lfs(&rig, "sub/new.dat", "data");
	assert_blob(&rig, "picked:sub/small.bin", "small");
	assert_blob(&rig, "picked:empty.bin", "");
	assert_blob(&rig, "picked:plain.txt", "plain");
}

static void filtered_files(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	rig_start(&rig, ARGV(".gitattributes", "by-base filter=crypt\nplain filter=undefined\n",
			     "by-base", "cipher\n"));
	test_git("checkout", "config", "filter.crypt.clean", "false");
	test_write("checkout/.gitattributes", "by-checkout filter=crypt\n");
	test_write("guest/by-base", "text\n");
	test_write("guest/by-checkout", "text\n");
	test_write("guest/plain", "text\n");
	rig_load(&rig);
	for (const char *const *path = ARGV("by-base", "by-checkout"); *path; path++) {
		rig_choose_all(&rig, CHOICE_SKIP);
		rig_choose(&rig, "plain", ITEM_HUNK, 1);
		assert_ok(rig_publish(&rig));
		rig_choose(&rig, *path, ITEM_HUNK, 1);
		assert_fails(rig_publish(&rig), "through the filter 'crypt'");
		assert_contains(test_err.text, *path);
	}
}

static void onto_carries_a_change_into_a_filtered_file(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	make_origin();
	load_draft(&rig, "origin");
	test_git("origin", "mv", "near/f", "secret");
	test_git_commit("origin", ".gitattributes", "secret filter=crypt\n");
	test_git("origin", "config", "filter.crypt.clean", "false");
	assert_ok(rig_publish(&rig));
	rig.target.onto = "HEAD";
	assert_fails(rig_publish(&rig), "secret through the filter 'crypt'");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(linked_worktree),
		scratch_test(shallow_clone),
		scratch_test(blobless_clone),
		scratch_test(clone_that_borrows_its_objects),
		scratch_test(split_index_and_worktree_config),
		scratch_test(sparse_clone_that_lacks_a_moved_file),
		scratch_test(submodule),
		scratch_test(empty_base),
		scratch_test(pruned_base),
		scratch_test(discarded_task),
		scratch_test(large_files),
		scratch_test(filtered_files),
		scratch_test(onto_carries_a_change_into_a_filtered_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
