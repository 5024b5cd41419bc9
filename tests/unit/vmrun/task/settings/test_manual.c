/* The man page and the docs describe every key of the settings, and every limit. */
#include "vmrun/task/settings/keys.h"

#include <string.h>

#include "common/limits/limits.h"
#include "common/os/file.h"
#include "tests/unit/support/test.h"

#define MAN_PAGE TEST_SOURCE_DIR "/vmrun/cli/manual/vmrun-settings.5.scd"

static void assert_mentions(const char *path, const char *before, const char *name,
			    const char *after)
{
	AUTO_FREE char *wanted = xasprintf("%s%s%s", before, name, after);
	AUTO(buf_free) struct buf text = { 0 };

	assert_ok(file_read(path, MIB, &text, &test_err));
	if (!strstr(buf_str(&text), wanted))
		fail_msg("%s does not describe %s", path, name);
}

static void every_key_is_described(void **state)
{
	(void)state;
	for (enum setting_key key = 0; key < SETTING_KEY_COUNT; key++) {
		assert_mentions(MAN_PAGE, "\n*", setting_kinds[key].name, "*: ");
		assert_mentions(TEST_SOURCE_DIR "/docs/reference.md", " `", setting_kinds[key].name,
				"`");
	}
}

static void every_limit_is_described(void **state)
{
	(void)state;
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
		const struct limit_kind *kind = &limit_kinds[limit];
		AUTO_FREE char *standard =
			xasprintf("` | %s |", limit_format(limit, kind->standard).text);

		assert_mentions(MAN_PAGE, "*", kind->name, "*");
		assert_mentions(TEST_SOURCE_DIR "/docs/reference.md", "| `", kind->name, standard);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_key_is_described),
		cmocka_unit_test(every_limit_is_described),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
