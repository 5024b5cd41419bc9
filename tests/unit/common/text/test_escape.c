#include <string.h>

#include "common/text/escape.h"
#include "tests/unit/support/test.h"

static void assert_escaped(const char *text, enum escape_mode mode, const char *expected)
{
	AUTO_FREE char *escaped = escape_dup(text, mode);

	assert_string_equal(escaped, expected);
}

static void leaves_ordinary_text_alone(void **state)
{
	(void)state;
	assert_escaped("", ESCAPE_LINE, "");
	assert_escaped("naïve 日本 \U0001F600 \\", ESCAPE_LINE, "naïve 日本 \U0001F600 \\");
	assert_escaped("a\tb\n", ESCAPE_BLOCK, "a\tb\n");
}

static void shows_controls_and_invisible_characters(void **state)
{
	(void)state;
	assert_escaped("a\tb\n", ESCAPE_LINE, "a\\x09b\\x0a");
	assert_escaped("\033[2J\r\177", ESCAPE_BLOCK, "\\x1b[2J\\x0d\\x7f");
	assert_escaped("\xc2\x9b\u200b\U000E0041", ESCAPE_BLOCK, "<U+009B><U+200B><U+E0041>");
	assert_true(escape_is_deceptive(0x202e));
}

static void shows_invalid_utf8_byte_by_byte(void **state)
{
	(void)state;
	assert_escaped("\xc0\xaf", ESCAPE_LINE, "\\xc0\\xaf");                   /* overlong */
	assert_escaped("\xed\xa0\x80", ESCAPE_LINE, "\\xed\\xa0\\x80");          /* surrogate */
	assert_escaped("\xf4\x90\x80\x80", ESCAPE_LINE, "\\xf4\\x90\\x80\\x80"); /* too high */
	assert_escaped("\xe2\x82", ESCAPE_LINE, "\\xe2\\x82");                   /* cut short */
}

static void any_bytes_become_harmless_utf8(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 5000; round++) {
		AUTO(buf_free) struct buf out = { 0 };
		char bytes[16];

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = (char)test_random(&seed, 256);
		escape_append(&out, bytes, sizeof(bytes), ESCAPE_LINE);
		for (size_t at = 0, n; at < out.len; at += n) {
			uint32_t code_point = 0;

			n = utf8_decode(out.data + at, out.len - at, &code_point);
			assert_true(n > 0);
			assert_false(escape_is_deceptive(code_point));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(leaves_ordinary_text_alone),
		cmocka_unit_test(shows_controls_and_invisible_characters),
		cmocka_unit_test(shows_invalid_utf8_byte_by_byte),
		cmocka_unit_test(any_bytes_become_harmless_utf8),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
