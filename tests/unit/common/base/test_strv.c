#include "common/base/strv.h"
#include "tests/unit/support/test.h"

static void assert_list(const struct strv *list, const char *const *expected)
{
	size_t i = 0;

	for (; expected[i]; i++)
		assert_string_equal(strv_array(list)[i], expected[i]);
	assert_int_equal(list->len, i);
	assert_null(strv_array(list)[i]);
}

static void is_always_terminated(void **state)
{
	AUTO(strv_free) struct strv list = { 0 };

	(void)state;
	for (size_t i = 0; i < 100; i++) {
		assert_null(strv_array(&list)[i]);
		strv_push(&list, "x");
	}
}

static void splits_without_empty_pieces(void **state)
{
	AUTO(strv_free) struct strv list = { 0 };

	(void)state;
	strv_split(&list, NULL, 0, ':');
	strv_split(&list, ":a::bc:def", 8, ':');
	strv_split(&list, "x\0y\0", 4, '\0');
	assert_list(&list, ARGV("a", "bc", "d", "x", "y"));
}

static void sorts_and_searches_by_bytes(void **state)
{
	AUTO(strv_free) struct strv list = { 0 };

	(void)state;
	strv_extend(&list, ARGV("b", "ab", "Z", ""));
	strv_sort(&list);
	assert_list(&list, ARGV("", "Z", "ab", "b"));
	assert_true(strv_contains(&list, "ab"));
	assert_false(strv_contains(&list, "a"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(is_always_terminated),
		cmocka_unit_test(splits_without_empty_pieces),
		cmocka_unit_test(sorts_and_searches_by_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
