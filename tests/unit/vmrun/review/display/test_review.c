#include "vmrun/review/display/report.h"

#include <sys/stat.h>

#include "common/os/dir.h"
#include "common/os/file.h"
#include "tests/unit/support/submodule.h"
#include "vmrun/review/draft/last_review.h"
#include "vmrun/state/project/seed.h"

#define MIDDLE "2\n3\n4\n5\n6\n7\n8\n9\n"
#define POINTER "version https://git-lfs.github.com/spec/v1\noid sha256:%064d\nsize 1\n"

/* All that a review of the task's draft prints. It counts as a whole one. */
static const char *review_text(struct test_task *task, bool since_last)
{
	static struct report report;
	AUTO(review_free)
	struct review review = { &task->draft, &task->checkout, .since_last = since_last };
	const char *before = test_snapshot(task->checkout.common_dir);

	report_free(&report);
	assert_ok(report_make(&task->places, &review, REPORT_DIFF, &report, &test_err));
	assert_ok(last_review_write(&task->draft, REVIEWED_WHOLE, &test_err));
	assert_string_equal(test_snapshot(task->checkout.common_dir), before);
	return report.text.at;
}

static void make_repo(const char *dir)
{
	test_git_init(dir);
	test_git_commit(dir, "far/away", "old\n");
	test_git_commit(dir, "far/away", "away\n");
	test_git_commit(dir, "src/file", "1\n" MIDDLE "10\n");
	test_git(dir, "config", "uploadpack.allowFilter", "true");
}

/* The agent has changed the first line, and the user has reviewed that and sent the last. */
static void review_then_send(struct test_task *task)
{
	make_repo("checkout");
	test_task_start(task, "checkout");
	test_write("guest/src/file", "agent\n" MIDDLE "10\n");
	test_write("guest/.envrc", "export A=1\n");
	test_task_save(task);
	assert_contains(review_text(task, true), "so this shows everything");
	test_git_commit("checkout", "src/file", "1\n" MIDDLE "user\n");
	test_git_commit("checkout", "theirs", "user\n");
	test_task_send(task);
}

static void a_rebase_alone_is_not_new(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	const char *text;

	(void)state;
	review_then_send(&task);
	test_git("guest", "rebase", "origin/base");
	test_task_push(&task, "latest");
	text = review_text(&task, true);
	assert_contains(text, "nothing is new");
	assert_contains(text, "1 flagged file unchanged since");
}

static void a_new_flag_on_a_reviewed_file_is_new(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };

	(void)state;
	review_then_send(&task);
	test_git_commit("checkout", ".husky/pre-commit", "sh src/file\n");
	test_task_send(&task);
	test_git("guest", "rebase", "origin/base");
	test_task_push(&task, "latest");
	assert_contains(review_text(&task, true),
			"since the last review, the most automatic first:\n  src/file  ");
}

static void another_trigger_on_a_flagged_file_is_new(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };

	(void)state;
	make_repo("checkout");
	test_task_start(&task, "checkout");
	test_write("guest/tool", "true\n");
	assert_int_equal(chmod("guest/tool", 0755), 0);
	test_task_save(&task);
	assert_contains(review_text(&task, true), "tool  hides or destroys");
	assert_contains(review_text(&task, true), "1 flagged file unchanged");
	test_git_commit("checkout", ".husky/pre-commit", "./tool\n");
	test_task_send(&task);
	test_git("guest", "rebase", "origin/base");
	test_task_push(&task, "latest");
	assert_contains(review_text(&task, true), "tool  any git command");
}

static void only_the_agents_lines_are_new_after_a_merge(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	const char *text;

	(void)state;
	review_then_send(&task);
	test_git("guest", "merge", "--no-edit", "origin/base");
	test_write("guest/src/file", "agent\n" MIDDLE "user\nmore\n");
	test_git("guest", "rm", "--quiet", ".envrc");
	test_task_save(&task);
	text = review_text(&task, true);
	assert_contains(text, "2 files, +1 -1");
	assert_contains(text, " user\n+more\n");
	assert_contains(text, "-export A=1\n");
}

static void dropping_the_users_change_is_new(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	const char *text;

	(void)state;
	review_then_send(&task);
	test_git("guest", "merge", "--no-edit", "--strategy=ours", "origin/base");
	test_task_push(&task, "latest");
	text = review_text(&task, true);
	assert_contains(text, "2 files, +1 -2");
	assert_contains(text, "-user\n+10\n");
}

static void a_conflict_shows_the_file_against_the_base(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };

	(void)state;
	review_then_send(&task);
	test_git_commit("checkout", "src/file", "user\n" MIDDLE "10\n");
	test_task_send(&task);
	test_git("guest", "merge", "--no-edit", "-Xours", "origin/base");
	test_task_push(&task, "latest");
	assert_contains(review_text(&task, true), "-user\n+agent\n");
}

static void amending_the_launch_commit_hides_no_removal(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	const char *text;

	(void)state;
	make_repo("checkout");
	test_git_commit("checkout", "guard", "check everything\n");
	test_task_start(&task, "checkout");
	test_git("guest", "rm", "--quiet", "guard");
	test_git("guest", "commit", "--amend", "--allow-empty", "--message", "Other words");
	test_task_push(&task, "latest");
	text = review_text(&task, false);
	assert_contains(text, "which the draft has amended or dropped\n");
	assert_contains(text, "\n-check everything\n");
}

static void a_file_that_changes_its_kind_is_shown_whole(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	const char *text;

	(void)state;
	make_repo("checkout");
	test_git_commit("checkout", "note", "src/file");
	test_task_start(&task, "checkout");
	assert_int_equal(unlink("guest/note") ?: symlink("src/file", "guest/note"), 0);
	assert_ok(file_write("guest/far/away", "\0\0\0", 3, 0644, &test_err));
	test_task_save(&task);
	text = review_text(&task, false);
	assert_contains(text, "\n+src/file\n");
	assert_contains(text, "\n-away\n");
}

static void the_sandbox_knows_what_flags_need(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	const char *text;

	(void)state;
	make_repo("checkout");
	test_git_commit("checkout", "caf\u00e9", "1\n");
	test_task_start(&task, "checkout");
	test_write("checkout/.git/hooks/pre-push", "sh src/file\n");
	test_write("checkout/notes/mine", "untracked\n");
	test_write("guest/CAF\u00c9", "2\n");
	test_write("guest/src/file", "2\n");
	test_write("guest/notes", "2\n");
	test_write("guest/Cargo.toml", "[not TOML");
	test_write("guest/pom.xml", "<?xml version='1.0' "
				    "encoding='KOI8-R'?><project><build><plugins><plugin>\xc1</"
				    "plugin></plugins></build></project>");
	test_task_save(&task);
	text = review_text(&task, false);
	assert_contains(text, "5 flagged files");
	assert_contains(text, "called by .git/hooks/pre-push");
	assert_contains(text, "you have notes/mine as");
}

static void summary_names_commits_and_other_work(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	const char *text;

	(void)state;
	make_repo("checkout");
	test_task_start(&task, "checkout");
	test_task_push(&task, "idle");
	test_git_commit("guest", "side", "1\n");
	test_task_push(&task, "saved/stash/0");
	test_git("guest", "reset", "--hard", "HEAD~");
	test_git("guest", "commit", "--allow-empty", "--allow-empty-message", "-m", "");
	test_git("guest", "commit", "--allow-empty", "-m", "Hide\033[8m",
		 "--author=A\u200bB <a@b>");
	test_task_push(&task, "latest");
	text = review_text(&task, false);
	assert_contains(text, "commits  2\n");
	assert_contains(text, "  Hide\\x1b[8m (A<U+200B>B)\n");
	assert_contains(text,
			"lacks is on t/saved/stash/0\n\nno known automatic triggers changed\n");
}

static void start_from(struct test_task *task, const char *name, const char *from)
{
	struct task record = task->record; /* borrows all but its folder */
	AUTO(seed_free)
	struct seed seed = { &record.project, &task->checkout, name, record.base, .from = from };
	AUTO_FD int lock = -1;

	record.name = (char *)name;
	record.from = (char *)from;
	record.dir = NULL;
	assert_ok(seed_task(&seed, &test_err));
	lock = task_create(task->places.state, &record, &test_err);
	free(record.dir);
	assert_ok(lock);
}

static const char *review_other(struct test_task *task, const char *name)
{
	draft_free(&task->draft);
	assert_ok(draft_open(&task->places, name, &task->draft, &test_err));
	return review_text(task, false);
}

static void summary_names_a_parent_that_gained_work(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };

	(void)state;
	make_repo("checkout");
	test_task_start(&task, "checkout");
	test_write("guest/one", "1\n");
	test_task_save(&task);
	start_from(&task, "child", TEST_TASK);
	start_from(&task, "grandchild", "child");
	test_task_save(&task);
	assert_null(strstr(review_other(&task, "child"), "note"));

	test_write("guest/two", "2\n");
	test_task_save(&task);
	assert_contains(review_other(&task, "child"),
			"started from t, whose newer work it lacks\n");
	assert_contains(review_other(&task, "grandchild"), "started from t, whose");

	assert_ok(dir_remove(task.record.dir, &test_err));
	assert_null(strstr(review_other(&task, "child"), "note"));
}

static void check_checkout(void)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	const char *text;

	test_task_start(&task, "checkout");
	test_write("guest/src/file", "1\n" MIDDLE "ten\n");
	test_task_save(&task);
	text = review_text(&task, false);
	assert_contains(text, "commits  1\n");
	assert_contains(text, "-10\n+ten\n");
	assert_contains(text, "1 file, +1 -1");
}

static void clone_with(const char *root, const char *option)
{
	AUTO_FREE char *url = xasprintf("file://%s/origin", root);

	make_repo("origin");
	test_git(".", "clone", "--quiet", option, url, "checkout");
}

static void works_in_a_linked_worktree(void **state)
{
	(void)state;
	make_repo("origin");
	test_git("origin", "worktree", "add", "--quiet", "../checkout");
	check_checkout();
}

static void works_in_a_shallow_clone(void **state)
{
	clone_with(*state, "--depth=1");
	check_checkout();
}

static void works_in_a_blobless_clone(void **state)
{
	clone_with(*state, "--filter=blob:none");
	check_checkout();
}

/* A draft can name any old blob of the repository, which git downloads only after the pick. */
static void flags_a_file_that_a_blobless_clone_lacks(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	const char *old, *text;

	clone_with(*state, "--filter=blob:none");
	test_task_start(&task, "checkout");
	old = test_git("origin", "rev-parse", "HEAD~2:far/away");
	test_git("guest", "update-index", "--cacheinfo", "100644", old, "src/file");
	test_git("guest", "update-ref", "HEAD",
		 test_git("guest", "commit-tree", "-p", "HEAD", "-m", "Old",
			  test_git("guest", "write-tree", "--missing-ok")));
	test_task_push(&task, "latest");
	text = review_text(&task, false);
	assert_contains(text, "The new file is not shown: the partial clone lacks it");
	assert_contains(text, "src/file  hides or destroys (the partial clone lacks it");
}

static void works_in_a_sparse_checkout(void **state)
{
	clone_with(*state, "--sparse");
	test_git("checkout", "sparse-checkout", "set", "--sparse-index", "src");
	check_checkout();
}

static void works_with_a_split_index(void **state)
{
	(void)state;
	make_repo("checkout");
	test_git("checkout", "update-index", "--split-index");
	check_checkout();
}

static void shows_the_lines_that_changed_in_submodules(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	const char *text;

	(void)state;
	test_submodules_make();
	test_task_start(&task, "checkout");
	test_submodule_flatten("lib");
	test_submodule_flatten("lib/deep/inner");
	test_write("guest/lib/f", "outer\n" MIDDLE "10\n");
	test_write("guest/lib/deep/inner/f", "1\n" MIDDLE "inner\n");
	test_git("guest", "mv", "same", "lib/moved");
	test_task_save(&task);
	text = review_text(&task, false);
	assert_contains(text, "size     4 files, +3 -3\n");
	assert_contains(text, "note     the submodule lib/deep/inner is compared with its commit");
	assert_contains(text, "no known automatic triggers changed");
	assert_contains(text, "+++ b/lib/f\n@@ -1,4 +1,4 @@\n-1\n+outer\n");
	assert_contains(text, "+++ b/lib/deep/inner/f\n@@ -7,4 +7,4 @@\n");

	/* One is changed further, and the other is put back. */
	test_write("guest/lib/f", "outer\n" MIDDLE "more\n");
	test_git("guest", "rm", "-rq", "lib/deep/inner");
	assert_ok(dir_make("guest/lib/deep/inner", 0755, &test_err));
	test_git("guest", "update-index", "--add", "--cacheinfo", "160000",
		 test_git("checkout/lib/deep/inner", "rev-parse", "HEAD"), "lib/deep/inner");
	test_task_save(&task);
	text = review_text(&task, true);
	assert_contains(text, "size     2 files, +2 -2\n");
	assert_contains(text, "-10\n+more\n");
	assert_contains(text, "-inner\n+10\n");
}

static void flags_from_within_a_submodule_and_from_around_it(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };

	(void)state;
	test_submodules_make();
	test_git_commit("checkout", ".husky/pre-commit", "sh lib/outer.sh\n");
	test_git("checkout/lib", "config", "core.hooksPath", "checks");
	test_write("checkout/lib/mine", "untracked\n");
	test_git_commit("checkout/lib", "tracked", "newer than the base\n");
	test_task_start(&task, "checkout");
	test_submodule_flatten("lib");
	for (const char *const *path =
		     ARGV("guest/lib/any.config.js", "guest/lib/checks/pre-push", "guest/lib/mine",
			  "guest/lib/outer.sh", "guest/lib/tracked", "guest/Makefile");
	     *path; path++)
		test_write(*path, "true\n");
	test_task_save(&task);
	assert_contains(
		review_text(&task, false),
		"5 flagged files, the most automatic first:\n"
		"  lib/mine             merging it (you have lib/mine as an ignored or untracked "
		"file, and a merge would overwrite it)\n"
		"  lib/checks/pre-push  any git command (in your hooks folder)\n"
		"  lib/outer.sh         any git command (called by .husky/pre-commit)\n"
		"  Makefile             install or build\n"
		"  lib/any.config.js    running its tool");
}

static void a_pointer_shows_its_lines_once_its_commit_is_here(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	const char *commit, *text;

	(void)state;
	test_submodules_make();
	test_task_start(&task, "checkout");
	commit = test_submodule_commit("agent\n" MIDDLE "10\n");
	test_task_save(&task);
	text = review_text(&task, false);
	assert_contains(text, ", whose content vmrun does not have\n");
	assert_contains(text, "lib  any git command (submodule moved, and vmrun lacks the content");
	assert_contains(text, "\n+Subproject commit ");

	test_submodule_push(&task, commit);
	text = review_text(&task, true);
	assert_contains(text, "size     1 file, +1 -1\n");
	assert_contains(text, "+++ b/lib/f\n@@ -1,4 +1,4 @@\n-1\n+agent\n");
	assert_null(strstr(text, "work that this draft lacks"));
	assert_contains(review_text(&task, true), "nothing is new");
}

static void only_a_gitmodules_without_it_makes_a_submodule_plain_files(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };

	(void)state;
	test_submodules_make();
	test_task_start(&task, "checkout");
	test_submodule_flatten("lib");
	test_write("guest/.gitmodules", "[broken\n");
	test_task_save(&task);
	assert_contains(review_text(&task, false), "size     1 file,");
	test_write("guest/.gitmodules", "[submodule \"a\"]\npath = ../lib\npath = /\npath = lib\n");
	test_task_save(&task);
	assert_contains(review_text(&task, false), "size     1 file,");
	test_write("guest/.gitmodules", "");
	test_task_save(&task);
	assert_contains(review_text(&task, false), "+the same in lib\n");
}

static void shows_an_lfs_file_as_its_pointer(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	AUTO_FREE char *old = xasprintf(POINTER, 1);
	AUTO_FREE char *new = xasprintf(POINTER, 2);

	(void)state;
	make_repo("checkout");
	test_git_commit("checkout", ".gitattributes", "*.bin filter=lfs diff=lfs -text\n");
	test_git_commit("checkout", "big.bin", old);
	test_task_start(&task, "checkout");
	test_write("guest/big.bin", new);
	test_task_save(&task);
	assert_contains(review_text(&task, false), "0001\n+oid sha256:0000");
}

static void begins_with_what_was_said_which_cannot_pass_for_ours(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	AUTO_FREE char *forged = xasprintf("Why\n\nBecause.\nsize     0 files\n%0200d\033[H", 0);
	AUTO(buf_free) struct buf flood = { 0 };
	struct prompt said[] = { { .text = (char[]){ "Fix it" } },
				 { .text = (char[]){ "Not so" } },
				 { .text = (char[]){ "Unheard" }, .pending = true } };
	const char *text;

	(void)state;
	make_repo("checkout");
	test_task_start(&task, "checkout");
	buf_puts(&flood, "Flood\n");
	for (int i = 0; i < 5000; i++)
		buf_puts(&flood, "\nmore");
	test_git("guest", "commit", "--allow-empty", "--message", flood.data);
	test_git("guest", "commit", "--allow-empty", "--message", forged);
	test_task_push(&task, "latest");
	assert_ok(prompts_write(&task.draft.task, &(struct prompts){ said, ARRAY_LEN(said) },
				&test_err));
	assert_ok(activity_write(
		&task.draft.task,
		&(struct activity){ .last_words = (char[]){ "Done.\ndraft    x" } }, &test_err));

	text = review_text(&task, false);
	assert_ptr_equal(
		strstr(text, "Your prompt:\n    | Fix it\n\nYour latest message:\n    | Not so\n\n"
			     "The agent's last words, as the guest reports them:\n"
			     "    | Done.\n    | draft    x\n\ndraft    t/latest"),
		text);
	assert_contains(text, ")\n    | Because.\n    | size     0 files\n    | 000");
	assert_contains(text,
			"0\n    | 0000000000000000000000000000000000000000000000000000\\x1b[H\n");
	assert_contains(text, "    | more\n    (808 more lines in --json)\nsize ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_rebase_alone_is_not_new),
		scratch_test(a_new_flag_on_a_reviewed_file_is_new),
		scratch_test(another_trigger_on_a_flagged_file_is_new),
		scratch_test(only_the_agents_lines_are_new_after_a_merge),
		scratch_test(dropping_the_users_change_is_new),
		scratch_test(a_conflict_shows_the_file_against_the_base),
		scratch_test(amending_the_launch_commit_hides_no_removal),
		scratch_test(a_file_that_changes_its_kind_is_shown_whole),
		scratch_test(the_sandbox_knows_what_flags_need),
		scratch_test(summary_names_commits_and_other_work),
		scratch_test(summary_names_a_parent_that_gained_work),
		scratch_test(begins_with_what_was_said_which_cannot_pass_for_ours),
		scratch_test(works_in_a_linked_worktree),
		scratch_test(works_in_a_shallow_clone),
		scratch_test(works_in_a_blobless_clone),
		scratch_test(flags_a_file_that_a_blobless_clone_lacks),
		scratch_test(works_in_a_sparse_checkout),
		scratch_test(works_with_a_split_index),
		scratch_test(shows_the_lines_that_changed_in_submodules),
		scratch_test(flags_from_within_a_submodule_and_from_around_it),
		scratch_test(a_pointer_shows_its_lines_once_its_commit_is_here),
		scratch_test(only_a_gitmodules_without_it_makes_a_submodule_plain_files),
		scratch_test(shows_an_lfs_file_as_its_pointer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
