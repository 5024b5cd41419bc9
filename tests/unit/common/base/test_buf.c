#include <string.h>

#include "common/base/buf.h"
#include "tests/unit/support/test.h"

static void a_zeroed_one_is_empty(void **state)
{
	struct buf buf = { 0 };
	AUTO_FREE char *taken = NULL;

	(void)state;
	buf_consume(&buf, 0);
	buf_truncate(&buf, 0);
	buf_chomp(&buf);
	assert_string_equal(buf_str(&buf), "");
	taken = buf_take(&buf);
	assert_string_equal(taken, "");
}

static void builds_and_trims_text(void **state)
{
	struct buf buf = { 0 };
	AUTO_FREE char *taken = NULL;

	(void)state;
	buf_puts(&buf, "> a\n");
	buf_printf(&buf, "%03d\r\n\n", 7);
	buf_chomp(&buf);
	buf_consume(&buf, 2);
	taken = buf_take(&buf);
	assert_string_equal(taken, "a\n007");
	assert_null(buf.data);
}

static void agrees_with_a_plain_array(void **state)
{
	AUTO(buf_free) struct buf buf = { 0 };
	char model[4096];
	uint64_t seed = 1;
	size_t len = 0;

	(void)state;
	for (int round = 0; round < 2000; round++) {
		size_t added = test_random(&seed, sizeof(model) - len + 1);
		size_t dropped = test_random(&seed, len + added + 1);

		memset(model + len, round, added);
		buf_append(&buf, model + len, added);
		len += added - dropped;
		if (test_random(&seed, 2)) {
			memmove(model, model + dropped, len);
			buf_consume(&buf, dropped);
		} else {
			buf_truncate(&buf, len);
		}
		assert_int_equal(buf.len, len);
		assert_memory_equal(buf.data, model, len);
		assert_int_equal(buf.data[len], '\0');
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_zeroed_one_is_empty),
		cmocka_unit_test(builds_and_trims_text),
		cmocka_unit_test(agrees_with_a_plain_array),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
