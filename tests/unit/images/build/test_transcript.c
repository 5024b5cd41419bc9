#include "tests/unit/support/test.h"

#include <string.h>

#include "images/build/transcript.h"

static void feed(struct transcript *transcript, const char *text)
{
	transcript_feed(transcript, text, strlen(text));
}

static void steps_are_seen_across_reads(void **state)
{
	AUTO(transcript_free) struct transcript transcript = { 0 };

	(void)state;
	feed(&transcript, "I: hello\nI: running apt-");
	assert_null(transcript.step);
	feed(&transcript, "get update...\nGet:1\n");
	assert_string_equal(transcript.step, "reading the package lists");
}

static void the_last_lines_are_quoted_without_credentials(void **state)
{
	AUTO(transcript_free) struct transcript transcript = { 0 };

	(void)state;
	feed(&transcript, "first\n");
	for (int i = 0; i < TRANSCRIPT_LINES - 1; i++)
		feed(&transcript, "filler\r\n");
	feed(&transcript, "E: http://me:secret@a.example/x via http://token@b.example");
	err_format(&test_err, 0, "failed");
	assert_fails(transcript_quote(&transcript, &test_err),
		     "| filler\n| E: http://a.example/x via http://b.example");
	assert_null(strstr(test_err.text, "first"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steps_are_seen_across_reads),
		cmocka_unit_test(the_last_lines_are_quoted_without_credentials),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
