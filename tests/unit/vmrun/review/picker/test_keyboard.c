#include "vmrun/review/picker/keyboard.h"

#include "common/base/buf.h"
#include "tests/unit/support/test.h"

/* In input, '|' stands for a pause. */
static void assert_keys(const char *input, const char *expected)
{
	AUTO(buf_free) struct buf keys = { 0 };
	struct keyboard keyboard = { 0 };

	for (const char *at = input; *at; at++) {
		int key = *at == '|' ? KEY_NONE
				     : keyboard_feed(&keyboard, *at, at > input && at[-1] == '|');

		if (key != KEY_NONE)
			buf_printf(&keys, "%c", key);
	}
	assert_string_equal(buf_str(&keys), expected);
}

static void plain_keys_pass(void **state)
{
	(void)state;
	assert_keys("1y\r\n?", "1y\r\r?");
	assert_keys("\xc3\xa4n", "n");
}

static void sequences_give_no_key(void **state)
{
	(void)state;
	assert_keys("\033[A\033OB\033[1;5C\033[15~\033[[Ay", "y");
	assert_keys("\033d\033\033[3~\0331y", "y");
	assert_keys("\033]11;rgb:1d/1d/1d\a\033P1$r0m\033\\y", "y");
}

static void a_pause_ends_a_lone_escape_but_no_arrow(void **state)
{
	(void)state;
	assert_keys("\033|n", "n");
	assert_keys("\033]|n", "n");
	assert_keys("\033|[|1|;|5|Cn", "n");
}

static void pasted_text_gives_no_key(void **state)
{
	(void)state;
	assert_keys("\033[200~1Y\r\033[A|d\033[2011~d\033[201~n", "n");
	assert_keys("\033[200~endless\003", "\003");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(plain_keys_pass),
		cmocka_unit_test(sequences_give_no_key),
		cmocka_unit_test(a_pause_ends_a_lone_escape_but_no_arrow),
		cmocka_unit_test(pasted_text_gives_no_key),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
