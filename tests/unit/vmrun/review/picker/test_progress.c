#include "vmrun/review/picker/progress.h"

#include "tests/unit/vmrun/review/picker/sample.h"
#include "vmrun/review/draft/last_review.h"
#include "vmrun/review/picker/choose_commit.h"
#include "vmrun/review/picker/editor.h"

/* Starts as the command does, and returns the number of choices lost. */
static size_t resume(struct sample *sample, struct progress *progress)
{
	progress_free(progress);
	*progress = (struct progress)PROGRESS_INIT;
	assert_ok(progress_open(&sample->task.draft, false, progress, &test_err));
	assert_ok(choose_commit(&sample->task.draft, TEST_TASK, progress, &test_err));
	sample_reload(sample);
	return progress_restore(progress, &sample->pick);
}

static void splits_edits_and_messages_come_back(void **state)
{
	AUTO(sample_free) struct sample sample = { 0 };
	AUTO(progress_free) struct progress progress = PROGRESS_INIT;
	AUTO(progress_free) struct progress second = PROGRESS_INIT;
	struct pick *pick = &sample.pick;

	(void)state;
	sample_start(&sample);
	resume(&sample, &progress);
	assert_fails(progress_open(&sample.task.draft, true, &second, &test_err), "another pick");
	assert_ok(pick_edit(pick, SAMPLE_NOTES, "+caf\xe9\n", 6, &test_err));
	pick->items[SAMPLE_NOTES].choice = 9;
	pick_split(pick, SAMPLE_CODE);
	pick->messages[9] = xstrdup("Nine\n");
	assert_ok(progress_save(&progress, pick, &test_err));

	assert_int_equal(resume(&sample, &progress), 0);
	assert_choices(&sample, "...9");
	assert_memory_equal(pick->items[3].edit, "+caf\xe9\n", 6);
	assert_string_equal(pick->messages[9], "Nine\n");

	assert_ok(progress_forget(&progress, &test_err));
	resume(&sample, &progress);
	assert_choices(&sample, "...");
}

static void only_a_new_review_moves_a_pick(void **state)
{
	AUTO(sample_free) struct sample sample = { 0 };
	AUTO(progress_free) struct progress progress = PROGRESS_INIT;
	struct draft *draft = &sample.task.draft;
	AUTO_FREE char *first = NULL;
	AUTO_FREE char *second = NULL;

	(void)state;
	sample_start(&sample);
	first = xstrdup(draft->tip);
	resume(&sample, &progress);
	progress_accept(&progress, &sample.pick.items[SAMPLE_FLAGGED]);
	sample.pick.items[SAMPLE_CODE].choice = 2;
	sample.pick.items[SAMPLE_NOTES].choice = 3;
	assert_ok(progress_save(&progress, &sample.pick, &test_err));

	test_write("guest/.envrc", "export A=2\n");
	test_write("guest/notes", "other\n");
	test_task_save(&sample.task);
	second = xstrdup(draft->tip);
	assert_int_equal(resume(&sample, &progress), 0);
	assert_string_equal(draft->tip, first);
	assert_false(progress_needs_yes(&progress, &sample.pick.items[SAMPLE_FLAGGED]));

	assert_ok(draft_set_tip(draft, second, &test_err));
	assert_ok(last_review_write(draft, REVIEWED_WHOLE, &test_err));
	assert_int_equal(resume(&sample, &progress), 1);
	assert_string_equal(draft->tip, second);
	assert_choices(&sample, ".2.");
	assert_true(progress_needs_yes(&progress, &sample.pick.items[SAMPLE_FLAGGED]));
}

static void what_was_typed_in_an_editor_is_not_lost(void **state)
{
	AUTO(sample_free) struct sample sample = { 0 };
	AUTO_FREE char *dir = xasprintf("%s/desk", (char *)*state);
	struct editor editor = { .checkout = &sample.task.checkout, .dir = dir };
	AUTO(buf_free) struct buf text = { 0 };
	struct pick *pick = &sample.pick;

	sample_start(&sample);
	setenv("GIT_EDITOR", "echo Half >COMMIT_EDITMSG; false", 1);
	assert_fails(editor_write_message(&editor, pick, 1, &test_err), "exited with status 1");
	setenv("GIT_EDITOR", "sed -i s/Half/Half+rest/", 1);
	assert_ok(editor_write_message(&editor, pick, 1, &test_err));
	setenv("GIT_EDITOR", "truncate -s0", 1);
	assert_fails(editor_write_message(&editor, pick, 1, &test_err), "is empty");
	assert_string_equal(pick->messages[1], "Half+rest\n");
	assert_int_equal(editor_edit_hunk(&editor, pick, SAMPLE_CODE, &text, &test_err), 0);

	setenv("GIT_EDITOR", "sed -i -e 's/^+A/+mine/' -e 's/^ b/ wrong/'", 1);
	assert_int_equal(editor_edit_hunk(&editor, pick, SAMPLE_CODE, &text, &test_err), -1);
	setenv("GIT_EDITOR", "sed -i 's/^ wrong/ b/'", 1);
	assert_int_equal(editor_edit_hunk(&editor, pick, SAMPLE_CODE, &text, &test_err), 1);
	assert_contains(pick->items[SAMPLE_CODE].edit, "+mine\n");
	unsetenv("GIT_EDITOR");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(splits_edits_and_messages_come_back),
		scratch_test(only_a_new_review_moves_a_pick),
		scratch_test(what_was_typed_in_an_editor_is_not_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
