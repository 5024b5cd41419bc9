#include "tests/unit/support/test.h"

#include "bridge/shares/attr.h"

static void inode_numbers_are_stable_and_distinct(void **state)
{
	static struct inode_map map;
	uint64_t numbers[2 * INODE_RANGES_MAX];

	(void)state;
	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
			struct identity file = { .device = i / 4,
						 .inode = i % 2 << 60 | i % 4 / 2 };
			uint64_t number;

			file.device += i % 3 * ARRAY_LEN(numbers);
			number = inode_map_number(&map, &file);
			assert_true(round == 0 ? number != 0 : number == numbers[i]);
			numbers[i] = number;
		}
	}
	assert_int_equal(map.count, INODE_RANGES_MAX);
	for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
		for (size_t j = 0; j < i; j++)
			assert_true(numbers[i] != numbers[j]);
}

static void a_version_needs_a_settled_file(void **state)
{
	struct statx st = { .stx_size = 3, .stx_mtime.tv_sec = 50, .stx_ctime.tv_sec = 100 };
	uint64_t version = attr_version(&st, 200);

	(void)state;
	assert_int_not_equal(version, 0);
	assert_int_equal(attr_version(&st, 300), version);
	assert_int_equal(attr_version(&st, 100 + ATTR_GRANULARITY_S), 0);
	st.stx_ctime.tv_nsec++; /* all that `cp -p` over it at the same size changes */
	assert_int_not_equal(attr_version(&st, 200), version);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(inode_numbers_are_stable_and_distinct),
		cmocka_unit_test(a_version_needs_a_settled_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
