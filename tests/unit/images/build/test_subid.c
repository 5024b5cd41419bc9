#include "tests/unit/support/test.h"

#include "images/build/subid.h"

static void only_a_full_range_of_ones_own_counts(void **state)
{
	static const char table[] =
		"ann:100000:65536\n1001:300000:65536\nbob:165536:10\nodd\ncy:1\n";
	uint64_t first_free = 0;

	(void)state;
	assert_true(subid_granted(table, "ann", 1000, &first_free));
	assert_true(subid_granted(table, "by-number", 1001, &first_free));
	assert_false(subid_granted(table, "an", 1002, &first_free));
	assert_false(subid_granted(table, "bob", 1003, &first_free));
	assert_false(subid_granted("", "ann", 1000, &first_free));
	assert_int_equal(first_free, 365536);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_full_range_of_ones_own_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
