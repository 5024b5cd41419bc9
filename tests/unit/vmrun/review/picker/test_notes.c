#include "vmrun/review/picker/editor.h"
#include "vmrun/review/picker/progress.h"

#include "tests/unit/vmrun/review/picker/sample.h"

static void notes_outlive_the_pick_and_their_items(void **state)
{
	AUTO(sample_free) struct sample sample = { 0 };
	AUTO(progress_free) struct progress progress = PROGRESS_INIT;
	struct pick *pick = &sample.pick;
	AUTO_FREE char *message = NULL;

	(void)state;
	sample_start(&sample);
	assert_ok(progress_open(&sample.task.draft, false, &progress, &test_err));
	pick->items[SAMPLE_FLAGGED].choice = CHOICE_DROP;
	assert_ok(notes_set(&progress.notes, &pick->items[SAMPLE_NOTES], "Gone\n", &test_err));
	assert_ok(notes_set(&progress.notes, &pick->items[SAMPLE_NOTES], NULL, &test_err));
	assert_ok(notes_set(&progress.notes, &pick->items[SAMPLE_CODE], "Why?\n", &test_err));
	assert_int_equal(pick_split(pick, SAMPLE_CODE), 2);
	assert_ok(notes_set(&progress.notes, &pick->items[SAMPLE_CODE + 1], "No\033\n", &test_err));
	pick->items[SAMPLE_CODE + 1].choice = 1;
	assert_ok(progress_save(&progress, pick, &test_err));
	progress_free(&progress);

	progress = (struct progress)PROGRESS_INIT;
	assert_ok(progress_open(&sample.task.draft, true, &progress, &test_err));
	test_write("guest/code", "other\n");
	test_task_save(&sample.task);
	sample_reload(&sample);
	pick->items[SAMPLE_FLAGGED].choice = CHOICE_DROP;
	assert_ok(progress_save(&progress, pick, &test_err));
	message = notes_message(&progress.notes);
	assert_string_equal(message, "I have reviewed your changes. Please act on these notes.\n"
				     "\ncode, lines 1-3 (split):\n> -a\n> +A\n> -c\n> +C\nWhy?\n"
				     "\ncode, line 3 (taken):\n> -c\n> +C\nNo\\x1b\n"
				     "\nI also dropped these changes, which I do not want:\n"
				     "- .envrc, line 1\n");
}

static void a_note_that_is_too_long_is_there_to_shorten(void **state)
{
	AUTO(sample_free) struct sample sample = { 0 };
	AUTO(notes_free) struct notes notes = { 0 };
	AUTO_FREE char *dir = xasprintf("%s/edit", (char *)*state);
	const struct editor editor = { &sample.task.checkout, dir };

	sample_start(&sample);
	assert_ok(notes_open(*state, &notes, &test_err));
	setenv("GIT_EDITOR", "seq 20000 >", 1);
	assert_fails(editor_write_note(&editor, &sample.pick, SAMPLE_CODE, &notes, &test_err),
		     "over 64 KiB");
	setenv("GIT_EDITOR", "sed -i 3,20000d", 1);
	assert_ok(editor_write_note(&editor, &sample.pick, SAMPLE_CODE, &notes, &test_err));
	assert_string_equal(notes_find(&notes, &sample.pick.items[SAMPLE_CODE]), "1\n2\n");
}

static void a_message_starts_from_the_users_template_never_the_guests(void **state)
{
	AUTO(sample_free) struct sample sample = { 0 };
	AUTO_FREE char *dir = xasprintf("%s/edit", (char *)*state);
	const struct editor editor = { &sample.task.checkout, dir };
	struct pick *pick = &sample.pick;

	sample_start(&sample);
	test_write("checkout/mine", "Subject\n; Say why\n\n#12\n");
	test_git("checkout", "config", "commit.template", "mine");
	test_git("checkout", "config", "core.commentChar", ";");
	setenv("GIT_EDITOR", "true", 1);
	assert_fails(editor_write_message(&editor, pick, 1, &test_err),
		     "still your commit.template");
	setenv("GIT_EDITOR", "sed -i 1s/^/My/", 1);
	assert_ok(editor_write_message(&editor, pick, 1, &test_err));
	assert_string_equal(pick->messages[1], "MySubject\n\n#12\n");

	/* As if the user had checked the draft out. */
	test_write("checkout/code", "A\nb\nC\n");
	test_write("checkout/notes", "note\n");
	test_git("checkout", "config", "commit.template", "./code");
	assert_ok(editor_write_message(&editor, pick, 2, &test_err));
	assert_string_equal(pick->messages[2], "Mya\nb\nc\n");
	assert_ok(symlink("notes", "checkout/link"));
	test_git("checkout", "config", "commit.template", "link");
	assert_ok(editor_write_message(&editor, pick, 3, &test_err));
	assert_string_equal(pick->messages[3], "My\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(notes_outlive_the_pick_and_their_items),
		scratch_test(a_note_that_is_too_long_is_there_to_shorten),
		scratch_test(a_message_starts_from_the_users_template_never_the_guests),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
