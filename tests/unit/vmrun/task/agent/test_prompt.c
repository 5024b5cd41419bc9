#include "vmrun/task/agent/prompt.h"

#include <string.h>

#include "common/os/file.h"
#include "tests/unit/support/test.h"

static void assert_reads_as(const char *content, const char *expected)
{
	AUTO_FREE char *prompt = NULL;

	test_write("prompt", content);
	prompt = prompt_from_file("prompt", &test_err);
	assert_non_null(prompt);
	assert_string_equal(prompt, expected);
}

static void assert_refused(const char *content, size_t len, const char *why)
{
	assert_ok(file_write("prompt", content, len, 0600, &test_err));
	assert_null(prompt_from_file("prompt", &test_err));
	assert_contains(test_err.text, why);
}

static void only_the_mark_and_the_line_ends_change(void **state)
{
	(void)state;
	assert_reads_as("\xef\xbb\xbfone\r\n\r\ntwo\r\n", "one\n\ntwo");
	assert_reads_as("  $(a) 'b'\t\x1b[0m \xc3\xa9\n", "  $(a) 'b'\t\x1b[0m \xc3\xa9");
}

static void what_cannot_be_an_argument_is_refused(void **state)
{
	AUTO_FREE char *most = xcalloc(PROMPT_BYTES_MAX + 1, 1);

	(void)state;
	memset(most, 'a', PROMPT_BYTES_MAX);
	assert_reads_as(most, most);
	most[PROMPT_BYTES_MAX] = 'a';
	assert_refused(most, PROMPT_BYTES_MAX + 1, "more than");
	assert_refused("a\0b", 3, "not UTF-8 text, at byte 2");
	assert_refused("\xff\xfex", 3, "Save it as UTF-8");
	assert_refused("\xef\xbb\xbf \r\n", 6, "prompt: the prompt is empty");
	assert_null(prompt_from_text("", &test_err));
	assert_null(prompt_from_file("/dev/zero", &test_err));
	assert_contains(test_err.text, "more than");
	assert_null(prompt_from_file("missing", &test_err));
	assert_contains(test_err.text, "missing: cannot read the prompt: No such file");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(only_the_mark_and_the_line_ends_change),
		scratch_test(what_cannot_be_an_argument_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
