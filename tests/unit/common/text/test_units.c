#include "common/base/strv.h"
#include "common/text/units.h"
#include "tests/unit/support/test.h"

static uint64_t parsed(int (*parse)(const char *, uint64_t *, struct err *), const char *text)
{
	uint64_t value = 0;

	assert_ok(parse(text, &value, &test_err));
	return value;
}

static void numbers_are_digits_only(void **state)
{
	const char *const *bad = ARGV("", "-1", "+1", " 1", "1x", "18446744073709551616");
	uint64_t value = 0;

	(void)state;
	assert_true(units_parse_u64("18446744073709551615", &value));
	assert_int_equal(value, UINT64_MAX);
	for (; *bad; bad++)
		assert_false(units_parse_u64(*bad, &value));
}

static void sizes_need_a_unit(void **state)
{
	const char *const *bad = ARGV("", "4", "G", "-1G", "1e3M", "1.G", "4Gx", "1BB", "0x1G");
	uint64_t value;

	(void)state;
	assert_int_equal(parsed(units_parse_size, "512M"), 512 * MIB);
	assert_int_equal(parsed(units_parse_size, "1.5GiB"), 1536 * MIB);
	assert_int_equal(parsed(units_parse_size, "4 gb"), 4 * GIB);
	for (; *bad; bad++)
		assert_fails(units_parse_size(*bad, &value, &test_err), "is not a size");
	assert_fails(units_parse_size("99999999T", &value, &test_err), "too large");
}

static void durations_add_up(void **state)
{
	const char *const *bad = ARGV("", "s", "1h30", "-1s", "5x", "1ms");
	uint64_t value;

	(void)state;
	assert_int_equal(parsed(units_parse_duration, "90"), 90000);
	assert_int_equal(parsed(units_parse_duration, "0.5s"), 500);
	assert_int_equal(parsed(units_parse_duration, "1h30m"), 5400000);
	assert_int_equal(parsed(units_parse_duration, "2d"), 172800000);
	for (; *bad; bad++)
		assert_fails(units_parse_duration(*bad, &value, &test_err), "is not a duration");
	assert_fails(units_parse_duration("99999999999d", &value, &test_err), "too long");
}

static void assert_text(struct short_text shown, const char *expected)
{
	assert_string_equal(shown.text, expected);
}

static void prints_briefly(void **state)
{
	(void)state;
	assert_text(units_size(0), "0B");
	assert_text(units_size(1536 * KIB), "1.5M");
	assert_text(units_size(20 * GIB), "20G");
	assert_text(units_size(UINT64_MAX), "16777216T");
	assert_text(units_duration(999), "0s");
	assert_text(units_duration(59999), "59s");
	assert_text(units_duration(3600000), "1h");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_digits_only),
		cmocka_unit_test(sizes_need_a_unit),
		cmocka_unit_test(durations_add_up),
		cmocka_unit_test(prints_briefly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
