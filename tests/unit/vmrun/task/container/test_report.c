#include "tests/unit/support/test.h"
#include "vmrun/task/container/report.h"

static void hooks_keep_their_order_and_only_known_ones_count(void **state)
{
	AUTO(manifest_free) struct manifest manifest = { 0 };
	AUTO(msg_free) struct msg report = { 0 };
	const struct strv *hooks = &manifest.container.hooks;

	(void)state;
	msg_add_list(&report, "hook",
		     ARGV("postCreateCommand", "initializeCommand", "; id", "onCreateCommand"));
	assert_ok(container_report_read(&report, &manifest, &test_err));
	assert_int_equal(hooks->len, 2);
	assert_string_equal(hooks->items[0], "onCreateCommand");
	assert_string_equal(hooks->items[1], "postCreateCommand");
	assert_int_equal(manifest.services.len, 0);
}

static int read_repeated(const char *key, const char *value, size_t count)
{
	AUTO(manifest_free) struct manifest manifest = { 0 };
	AUTO(msg_free) struct msg report = { 0 };

	while (count-- > 0)
		msg_add(&report, key, value);
	return container_report_read(&report, &manifest, &test_err);
}

static void a_report_has_limits(void **state)
{
	(void)state;
	assert_ok(read_repeated("env", "A=b", CONTAINER_ENV_BYTES_MAX / 4));
	assert_fails(read_repeated("env", "A=b", CONTAINER_ENV_BYTES_MAX / 4 + 1), "more than 64K");
	assert_fails(read_repeated("env", "A", 1), "has no name");
	assert_ok(read_repeated("input", "a", CONTAINER_INPUTS_MAX));
	assert_fails(read_repeated("listed", "a", CONTAINER_INPUTS_MAX + 1), "inputs");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hooks_keep_their_order_and_only_known_ones_count),
		cmocka_unit_test(a_report_has_limits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
