#include "tests/unit/support/draft.h"

#include "common/os/dir.h"
#include "vmrun/review/draft/last_review.h"
#include "vmrun/state/store/teardown.h"

static const char *start(struct test_task *task)
{
	test_git_init("checkout");
	test_git_commit("checkout", "a", "1\n");
	test_git_commit("checkout", "b", "1\n");
	test_task_start(task, "checkout");
	return test_git("checkout", "rev-parse", "HEAD");
}

static void base_follows_what_was_merged(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	const char *first = start(&task);
	const char *sent = test_git_commit("checkout", "c", "1\n");
	const char *work = test_git_commit("guest", "work", "1\n");

	(void)state;
	test_task_send(&task);
	test_task_push(&task, "latest");
	assert_string_equal(task.draft.tip, work);
	assert_string_equal(task.draft.base, first);

	test_git("guest", "merge", "--no-edit", "origin/base");
	test_task_push(&task, "latest");
	assert_string_equal(task.draft.base, sent);

	test_git("guest", "rebase", "origin/base");
	test_task_push(&task, "latest");
	assert_string_equal(task.draft.base, sent);

	assert_ok(draft_set_tip(&task.draft, work, &test_err));
	assert_string_equal(task.draft.base, first);
	assert_int_equal(task.draft.ancestry, ANCESTRY_DESCENDS);
}

static void amend_without(struct test_task *task, const char *path)
{
	test_git("guest", "rm", "--quiet", path);
	test_git("guest", "commit", "--quiet", "--amend", "--allow-empty", "--no-edit");
	test_task_push(task, "latest");
}

static void base_is_never_older_than_the_launch(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	const char *launch = start(&task);

	(void)state;
	amend_without(&task, "b");
	assert_string_equal(task.draft.base, launch);
	assert_int_equal(task.draft.ancestry, ANCESTRY_REWRITTEN);

	test_git_commit("checkout", "never-merged", "1\n");
	test_task_send(&task);
	test_git("guest", "reset", "--hard", "HEAD~");
	test_task_save(&task);
	assert_string_equal(task.draft.base, launch);
}

static void base_is_a_sent_commit_that_was_amended(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	const char *sent;

	(void)state;
	start(&task);
	sent = test_git_commit("checkout", "c", "1\n");
	test_task_send(&task);
	test_git("guest", "merge", "origin/base");
	amend_without(&task, "c");
	assert_string_equal(task.draft.base, sent);
}

/* The user merges a part of the work, builds on it, and sends that. The agent does not merge it. */
static void a_review_keeps_its_base(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	const char *launch = start(&task);
	const char *merged = test_git_commit("guest", "passing", "never shown\n");

	(void)state;
	test_git("checkout", "pull", "--quiet", "../guest");
	test_git("guest", "rm", "--quiet", "passing");
	test_task_save(&task);
	assert_ok(last_review_write(&task.draft, REVIEWED_WHOLE, &test_err));
	test_git_commit("checkout", "c", "1\n");
	test_task_send(&task);
	test_task_push(&task, "latest");
	assert_string_equal(task.draft.base, merged);
	assert_int_equal(last_review_restore(&task.draft, REVIEWED_WHOLE, &test_err), 1);
	assert_string_equal(task.draft.base, launch);
}

static void unrelated_history_gets_the_tasks_base(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	const char *base = start(&task);

	(void)state;
	test_git("guest", "checkout", "--orphan", "fresh");
	test_task_save(&task);
	assert_string_equal(task.draft.base, base);
	assert_int_equal(task.draft.ancestry, ANCESTRY_UNRELATED);
}

static void empty_project_has_no_base(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };

	(void)state;
	test_git_init("checkout");
	test_task_start(&task, "checkout");
	assert_fails(draft_open(&task.places, "t", &task.draft, &test_err), "no work yet");
	test_task_save(&task);
	assert_string_equal(task.draft.base, "");
	assert_true(git_oid_is_zero(&task.draft.base_tree));
	assert_int_equal(task.draft.ancestry, ANCESTRY_DESCENDS);
}

static void bad_names_are_explained(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };

	(void)state;
	start(&task);
	assert_fails(draft_open(&task.places, "t/latets", &task.draft, &test_err), "'t/latest'?");
	assert_fails(draft_set_tip(&task.draft, "--all", &test_err), "not the full id");
}

static void checkout_is_found_until_it_goes(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	AUTO(checkout_free) struct checkout checkout = { 0 };

	(void)state;
	start(&task);
	test_task_save(&task);
	assert_ok(task_checkout_open(&task.draft.task, &checkout, &test_err));
	assert_string_equal(checkout.top, task.checkout.top);
	checkout_free(&checkout);
	assert_ok(dir_remove("checkout", &test_err));
	assert_fails(task_checkout_open(&task.draft.task, &checkout, &test_err), "is gone");
}

static void partial_review_never_moves_a_whole_mark(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };

	(void)state;
	start(&task);
	test_task_save(&task);
	assert_int_equal(last_review_restore(&task.draft, REVIEWED_PART, &test_err), 0);
	assert_ok(last_review_write(&task.draft, REVIEWED_PART, &test_err));
	assert_int_equal(last_review_restore(&task.draft, REVIEWED_PART, &test_err), 1);
	assert_int_equal(last_review_restore(&task.draft, REVIEWED_LISTED, &test_err), 0);

	assert_ok(last_review_write(&task.draft, REVIEWED_WHOLE, &test_err));
	assert_int_equal(last_review_restore(&task.draft, REVIEWED_LISTED, &test_err), 1);
	test_task_save(&task);
	assert_ok(teardown_discard(&task.record, &test_err));
	assert_ok(last_review_write(&task.draft, REVIEWED_LISTED, &test_err));
	assert_int_equal(last_review_restore(&task.draft, REVIEWED_WHOLE, &test_err), 1);
	assert_string_equal(task.draft.tip, test_git("guest", "rev-parse", "HEAD~"));
	assert_int_equal(last_review_restore(&task.draft, REVIEWED_LISTED, &test_err), 1);
	assert_string_equal(task.draft.tip, test_git("guest", "rev-parse", "HEAD"));

	test_task_push(&task, "other");
	assert_int_equal(last_review_restore(&task.draft, REVIEWED_PART, &test_err), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(base_follows_what_was_merged),
		scratch_test(base_is_never_older_than_the_launch),
		scratch_test(base_is_a_sent_commit_that_was_amended),
		scratch_test(a_review_keeps_its_base),
		scratch_test(unrelated_history_gets_the_tasks_base),
		scratch_test(empty_project_has_no_base),
		scratch_test(bad_names_are_explained),
		scratch_test(checkout_is_found_until_it_goes),
		scratch_test(partial_review_never_moves_a_whole_mark),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
