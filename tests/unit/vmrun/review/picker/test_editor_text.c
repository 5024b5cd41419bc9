#include "vmrun/review/picker/editor_text.h"

#include "tests/unit/support/test.h"

static struct cursor over(const char *text)
{
	return cursor_over(text, strlen(text));
}

static void assert_within_margins(const char *sheet, const char *part)
{
	const char *found = strstr(sheet, part);
	size_t before = 0;
	size_t after = 0;

	assert_non_null(found);
	for (const char *at = sheet; *at; at++)
		if (*at == '\n')
			++*(at < found ? &before : &after);
	assert_true(before >= EDITOR_TEXT_MARGIN_LINES && after > EDITOR_TEXT_MARGIN_LINES);
}

static void file_names_are_neither_message_nor_modeline(void **state)
{
	AUTO(strv_free) struct strv files = { 0 };
	AUTO(buf_free) struct buf sheet = { 0 };
	AUTO_FREE char *message = NULL;

	(void)state;
	strv_extend(&files, ARGV("a\nSigned-off-by x", " vim: set ft=sh:", "Local Variables:"));
	editor_text_for_message(NULL, "#", "Holds", &files, &sheet);
	assert_null(editor_text_read_message(over(sheet.data), "#"));
	assert_null(strchr(sheet.data, ':'));
	assert_null(strstr(sheet.data, "\nSigned"));
	assert_within_margins(sheet.data, "Signed");
	assert_within_margins(sheet.data, "Local");

	/* As if the editor had wrapped a long comment. */
	buf_truncate(&sheet, 0);
	editor_text_for_message("Subject\n\nBody\n", "#", "Holds", &files, &sheet);
	buf_puts(&sheet, "rest of a name\n");
	message = editor_text_read_message(over(sheet.data), "#");
	assert_string_equal(message, "Subject\n\nBody\n");
}

static void messages_are_tidied(void **state)
{
	AUTO_FREE char *edited =
		editor_text_read_message(over("\n\nFix \r\n# note\n\n\n  Why"), "#");
	AUTO_FREE char *given = editor_text_tidy(over("#12 is fixed\n\n"));

	(void)state;
	assert_string_equal(edited, "Fix\n\n  Why\n");
	assert_string_equal(given, "#12 is fixed\n");
	assert_null(editor_text_tidy(over(" \n\t\n")));
}

static void a_hash_stays_in_a_note_and_with_another_comment_mark(void **state)
{
	AUTO(buf_free) struct buf sheet = { 0 };
	AUTO_FREE char *message = NULL;
	AUTO_FREE char *note = NULL;

	(void)state;
	editor_text_for_message("#12 is fixed\n; why?\n", ";", "Holds", &(struct strv){ 0 },
				&sheet);
	message = editor_text_read_message(over(sheet.data), ";");
	assert_string_equal(message, "#12 is fixed\n");

	buf_truncate(&sheet, 0);
	editor_text_for_note("#include is missing\n", " vim: set ft=sh:", &sheet);
	assert_null(strchr(sheet.data, ':'));
	assert_within_margins(sheet.data, "vim");
	note = editor_text_read_note(over(sheet.data));
	assert_string_equal(note, "#include is missing\n");
}

static void a_hunk_is_framed_and_comes_back_exactly(void **state)
{
	const char *lines = "+# vim: set ft=sh:\r\n-\xff\n # -*- mode: sh -*-\n";
	AUTO(buf_free) struct buf sheet = { 0 };
	AUTO(buf_free) struct buf back = { 0 };

	(void)state;
	assert_ok(editor_text_for_hunk(over(lines), &sheet, &test_err));
	assert_within_margins(sheet.data, "vim:");
	assert_within_margins(sheet.data, "-*-");
	editor_text_read_hunk(over(sheet.data), &back);
	assert_string_equal(back.data, lines);
}

static void a_hunk_that_no_frame_makes_safe_is_refused(void **state)
{
	AUTO(buf_free) struct buf sheet = { 0 };

	(void)state;
	assert_fails(editor_text_for_hunk(over("+;; LOCAL variables:\n"), &sheet, &test_err),
		     "Emacs");
	assert_fails(editor_text_for_hunk(cursor_over("+a\0b\n", 5), &sheet, &test_err), "NUL");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(file_names_are_neither_message_nor_modeline),
		cmocka_unit_test(messages_are_tidied),
		cmocka_unit_test(a_hash_stays_in_a_note_and_with_another_comment_mark),
		cmocka_unit_test(a_hunk_is_framed_and_comes_back_exactly),
		cmocka_unit_test(a_hunk_that_no_frame_makes_safe_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
