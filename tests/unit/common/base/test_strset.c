#include "common/base/strset.h"
#include "tests/unit/support/test.h"

static void holds_each_string_once_and_prints_in_order(void **state)
{
	AUTO(strset_free) struct strset set = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	(void)state;
	assert_true(strset_add(&set, "b") && strset_add(&set, "c") && strset_add(&set, "a"));
	assert_false(strset_add(&set, "b"));
	assert_int_equal(set.len, 3);
	assert_true(strset_has(&set, "a"));
	assert_false(strset_has(&set, "ab"));
	strset_print(&set, "^", &text);
	assert_string_equal(buf_str(&text), "^a\n^b\n^c\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(holds_each_string_once_and_prints_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
