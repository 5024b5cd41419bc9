#include "common/base/cursor.h"
#include "tests/unit/support/test.h"

static void takes_each_kind_in_turn(void **state)
{
	struct cursor cur = cursor_over("\1\2\3\4key=value", 14);
	struct cursor key = { 0 };
	const char *value = NULL;
	uint32_t number = 0;

	(void)state;
	assert_true(cursor_be32(&cur, &number));
	assert_int_equal(number, 0x01020304);
	assert_true(cursor_until(&cur, '=', &key));
	assert_int_equal(key.left, 3);
	assert_memory_equal(key.at, "key", 3);
	assert_true(cursor_string(&cur, &value));
	assert_string_equal(value, "value");
	assert_int_equal(cur.left, 0);
}

static void takes_nothing_when_short(void **state)
{
	struct cursor cur = cursor_over("abc", 3);
	struct cursor part;
	const char *text;
	uint32_t number;

	(void)state;
	assert_false(cursor_be32(&cur, &number));
	assert_false(cursor_bytes(&cur, 4, &part));
	assert_false(cursor_bytes(&cur, SIZE_MAX, &part));
	assert_false(cursor_string(&cur, &text));
	assert_int_equal(cur.left, 3);
	assert_string_equal(cur.at, "abc");
}

static void works_over_no_memory(void **state)
{
	struct cursor cur = cursor_over(NULL, 0);
	struct cursor part;

	(void)state;
	assert_true(cursor_copy(&cur, NULL, 0));
	assert_false(cursor_until(&cur, 'x', &part));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(takes_each_kind_in_turn),
		cmocka_unit_test(takes_nothing_when_short),
		cmocka_unit_test(works_over_no_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
