#include "tests/unit/support/test.h"
#include "vmrun/review/display/quote.h"

static void no_row_is_wider_than_the_terminal(void **state)
{
	struct page page = { .columns = 16 };

	(void)state;
	quote_text(&page, "all is well 0123456789size", SIZE_MAX);
	assert_string_equal(page.text.data,
			    "    | all is\n    | well\n    | 0123456789\n    | size\n");
	buf_free(&page.text);

	page.columns = 1;
	assert_int_equal(quote_text(&page, "\u4e00\u4e8c", SIZE_MAX), 2);
	buf_free(&page.text);
}

static void a_subject_goes_on_behind_the_bar(void **state)
{
	struct page page = { 0 };

	(void)state;
	assert_true(quote_fits(&page, "Fix it no flags"));
	page.columns = 15;
	assert_true(quote_fits(&page, "Fix it no flags"));
	assert_false(quote_fits(&page, "Fix it no flag\033"));
	quote_rest_of_row(&page, 8, "Fix it no flags");
	assert_string_equal(page.text.data, "Fix it\n    | no flags\n");
	buf_free(&page.text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_row_is_wider_than_the_terminal),
		cmocka_unit_test(a_subject_goes_on_behind_the_bar),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
