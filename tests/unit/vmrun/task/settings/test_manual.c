/* The table of settings is whole, and the reference page describes every key and every limit. */
#include <string.h>

#include "common/limits/limits.h"
#include "common/os/file.h"
#include "tests/unit/support/test.h"
#include "vmrun/task/settings/settings.h"

static void assert_reference_has(const char *before, const char *name, const char *after)
{
	AUTO_FREE char *wanted = xasprintf("%s%s%s", before, name, after);
	AUTO(buf_free) struct buf text = { 0 };

	assert_ok(file_read(TEST_SOURCE_DIR "/docs/reference.md", MIB, &text, &test_err));
	if (!strstr(buf_str(&text), wanted))
		fail_msg("docs/reference.md lacks: %s", wanted);
}

static void every_key_has_a_whole_row(void **state)
{
	(void)state;
	for (enum setting_key key = 0; key < SETTING_KEY_COUNT; key++) {
		const struct setting_kind *kind = &setting_kinds[key];
		struct setting fallback = { .key = key,
					    .source = &(struct setting_source){ .dir = "" } };

		assert_true(kind->name && kind->help && (kind->parse || kind->takes_map));
		assert_true(kind->parse || !kind->commands);
		assert_contains(kind->effect ?: "{}", "{}");
		if (!kind->default_text)
			continue;
		fallback.text = xstrdup(kind->default_text);
		assert_ok(kind->parse(&fallback, &test_err));
		free(fallback.text);
	}
	assert_int_equal(settings_number(&(struct settings){ 0 }, SETTING_MEMORY), 2 * GIB);
	assert_string_equal(settings_text(&(struct settings){ 0 }, SETTING_ACCEL), "auto");
}

static void a_key_can_be_the_users_alone(void **state)
{
	const struct setting_kind kind = { "mine", .access = SETTING_USER_ONLY };
	struct setting_source source = { .dir = "/" };

	(void)state;
	assert_ok(setting_check_source(&kind, &source, &test_err));
	source.is_checkout = true;
	assert_fails(setting_check_source(&kind, &source, &test_err), "a project cannot set this");
	assert_ok(setting_check_source(&setting_kinds[SETTING_ALLOW], &source, &test_err));
}

static void every_key_is_described(void **state)
{
	(void)state;
	for (enum setting_key key = 0; key < SETTING_KEY_COUNT; key++)
		assert_reference_has(" `", setting_kinds[key].name, "`");
}

static void every_limit_is_described(void **state)
{
	(void)state;
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
		const struct limit_kind *kind = &limit_kinds[limit];
		AUTO_FREE char *standard =
			xasprintf("` | %s |", limit_format(limit, kind->standard).text);

		assert_reference_has("| `", kind->name, standard);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_key_has_a_whole_row),
		cmocka_unit_test(a_key_can_be_the_users_alone),
		cmocka_unit_test(every_key_is_described),
		cmocka_unit_test(every_limit_is_described),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
