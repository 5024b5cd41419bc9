#include "common/base/strv.h"
#include "common/text/suggest.h"
#include "tests/unit/support/test.h"

static const char *const words[] = { "memory", "fetch", "discard", "ls", "rm", NULL };

static void slips_find_their_word(void **state)
{
	(void)state;
	assert_string_equal(suggest("memroy", words), "memory");
	assert_string_equal(suggest("fetc", words), "fetch");
	assert_string_equal(suggest("Fetch", words), "fetch");
	assert_string_equal(suggest("disscard", words), "discard");
	assert_string_equal(suggest("mem", words), "memory");
}

static void other_words_find_none(void **state)
{
	AUTO_FREE char *endless = xasprintf("%0200d", 0);

	(void)state;
	assert_null(suggest("network", words));
	assert_null(suggest("up", words));
	assert_null(suggest("", words));
	assert_null(suggest(endless, words));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(slips_find_their_word),
		cmocka_unit_test(other_words_find_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
