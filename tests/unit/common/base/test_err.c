#include <string.h>

#include "common/base/err.h"
#include "tests/unit/support/test.h"

static void gains_context_and_keeps_its_code(void **state)
{
	struct err err;

	(void)state;
	errno = ENOENT;
	assert_int_equal(err_sys(&err, "cannot open %s", "x"), -1);
	assert_int_equal(errno, ENOENT);
	assert_int_equal(err_wrap(&err, "task %d", 1), -1);
	assert_int_equal(err_hint(&err, "Try %s.", "y"), -1);
	assert_string_equal(err.text, "task 1: cannot open x: No such file or directory\nTry y.");
	assert_int_equal(err.code, ENOENT);
}

static void may_quote_itself(void **state)
{
	struct err err = { .code = EIO, .text = "inner" };

	(void)state;
	err_set(&err, "(%s)", err.text);
	assert_string_equal(err.text, "(inner)");
	assert_int_equal(err.code, 0);
}

static void cuts_what_does_not_fit(void **state)
{
	AUTO_FREE char *long_text = xasprintf("%*s", 2 * ERR_TEXT_MAX, "");
	struct err err;

	(void)state;
	err_sys(&err, "%s", long_text);
	err_wrap(&err, "outer");
	err_hint(&err, "hint");
	assert_int_equal(strlen(err.text), ERR_TEXT_MAX - 1);
	assert_memory_equal(err.text, "outer: ", 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gains_context_and_keeps_its_code),
		cmocka_unit_test(may_quote_itself),
		cmocka_unit_test(cuts_what_does_not_fit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
