#include "common/record/record.h"
#include "tests/unit/support/test.h"

static void keeps_any_string(void **state)
{
	const char *const texts[] = { "", "größe\n\"", "bad \xff\xc3", "\xed\xa0\x80" };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
		AUTO(json_decref_ptr) json_t *written = json_object();
		AUTO(json_decref_ptr) json_t *loaded = NULL;
		AUTO_FREE char *text = NULL;

		json_object_set_new(written, "text", record_string(texts[i]));
		json_object_set_new(written, "none", record_string(NULL));
		assert_ok(record_write("r.json", 1, written, &test_err));
		loaded = record_read("r.json", 2, &test_err);
		text = record_get_string(loaded, "text");
		assert_string_equal(text, texts[i]);
		assert_true(json_is_null(json_object_get(loaded, "none")));
		assert_null(record_get_string(loaded, "none"));
		assert_null(record_get_string(loaded, "absent"));
	}
}

static void refuses_newer_and_damaged_records(void **state)
{
	const char *const cases[][2] = {
		{ "{\"format\": 2}", "newer vmrun" },
		{ "{}", "no format" },
		{ "[1]", "no format" },
		{ "", "damaged" },
	};

	(void)state;
	assert_null(record_read("r.json", 1, &test_err));
	assert_int_equal(test_err.code, ENOENT);
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		test_write("r.json", cases[i][0]);
		assert_null(record_read("r.json", 1, &test_err));
		assert_contains(test_err.text, cases[i][1]);
		assert_int_equal(test_err.code, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(keeps_any_string),
		scratch_test(refuses_newer_and_damaged_records),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
