/* The table of limits, how it is adjusted, and its page in the manual. */
#include <string.h>

#include "common/limits/limits.h"
#include "common/os/file.h"
#include "tests/unit/support/test.h"

static void the_manual_has_the_table(void **state)
{
	AUTO(buf_free) struct buf page = { 0 };
	const char *row;

	(void)state;
	assert_ok(file_read(TEST_SOURCE_DIR "/docs/reference.md", MIB, &page, &test_err));
	row = strstr(page.data, "\n## Adjustable limits\n");
	assert_non_null(row);
	row = strstr(row, "---|\n") + strlen("---|\n");
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
		const struct limit_kind *kind = &limit_kinds[limit];
		AUTO_FREE char *expected = xasprintf("| `%s` | %s | %s | %s |", kind->name,
						     limit_format(limit, kind->standard).text,
						     limit_format(limit, kind->min).text,
						     limit_format(limit, kind->max).text);
		AUTO_FREE char *found = xstrndup(row, strlen(expected));

		assert_string_equal(found, expected);
		row += strcspn(row, "\n") + 1;
	}
	assert_int_equal(*row, '\n');
}

static void the_last_value_of_a_name_holds(void **state)
{
	AUTO(strv_free) struct strv list = { 0 };

	(void)state;
	assert_ok(limits_set(&list, "push-size=1M", &test_err));
	assert_ok(limits_set(&list, "branches=7", &test_err));
	assert_ok(limits_set(&list, "push-size=1.5 gb", &test_err));
	assert_int_equal(list.len, 2);
	strv_push(&list, "of-a-later-version=1");
	limits_adopt(&list);
	assert_int_equal(limit_get(LIMIT_PUSH_SIZE), 1536 * MIB);
	assert_int_equal(limit_get(LIMIT_BRANCHES), 7);
	assert_int_equal(limit_get(LIMIT_FILE_SIZE), 2 * GIB);
	assert_fails(limit_refuse(LIMIT_BRANCHES, &test_err),
		     "(limit branches=7); raise it with --limit branches=N");

	limits_adopt(&(struct strv){ 0 });
	assert_int_equal(limit_get(LIMIT_BRANCHES), 1000);
}

static void slips_are_named(void **state)
{
	static const char *const slips[][2] = {
		{ "push_size=1G", "Did you mean 'push-size'?" },
		{ "", "The limits are push-size, " },
		{ "storage", "needs a value, as in storage=64G" },
		{ "storage=12", "storage: '12' is not a size" },
		{ "storage=1,5G", "is not a size" },
		{ "storage=17T", "from 1K to 16T" },
		{ "objects=0", "a whole number from 1 to" },
		{ "objects=-1", "a whole number" },
		{ "objects=2M", "a whole number" },
	};
	struct strv list = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(slips); i++)
		assert_fails(limits_set(&list, slips[i][0], &test_err), slips[i][1]);
	assert_int_equal(list.len, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_manual_has_the_table),
		cmocka_unit_test(the_last_value_of_a_name_holds),
		cmocka_unit_test(slips_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
