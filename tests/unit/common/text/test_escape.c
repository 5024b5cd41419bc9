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

static void keeps_joiners_and_selectors_that_spell(void **state)
{
	static const char *const words[] = {
		"\u2764\ufe0f",                         /* a red heart */
		"\U0001F469\U0001F3FD\u200d\U0001F4BB", /* a woman at a laptop */
		"\U0001F3F3\ufe0f\u200d\U0001F308",     /* a rainbow flag */
		"\U0001F3F4\U000E0067\U000E0062\U000E0077\U000E006C\U000E0073\U000E007F", /* Wales
											   */
		"1\ufe0f\u20e3",                        /* a keycap */
		"\u0645\u06cc\u200c\u0631\u0648\u0645", /* Persian */
		"\u0915\u094d\u200d\u0937",             /* Hindi */
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		assert_escaped(words[i], ESCAPE_LINE, words[i]);
}

static void shows_joiners_and_selectors_elsewhere(void **state)
{
	(void)state;
	assert_escaped("is\u200dadmin\u200c", ESCAPE_LINE, "is<U+200D>admin<U+200C>");
	assert_escaped("\u0645\u200cx\u200c\u0645", ESCAPE_LINE, "\u0645<U+200C>x<U+200C>\u0645");
	assert_escaped("\u0645\u200c\u200c\u0645", ESCAPE_LINE, "\u0645<U+200C><U+200C>\u0645");
	assert_escaped("1\ufe0f", ESCAPE_LINE, "1<U+FE0F>");
	assert_escaped("\u2764\ufe0f\ufe0f\u200d", ESCAPE_LINE, "\u2764\ufe0f<U+FE0F><U+200D>");
	assert_escaped("\U0001F3F4\U000E0072\U000E007F", ESCAPE_LINE,
		       "\U0001F3F4<U+E0072><U+E007F>");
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

static void plain_run_ends_at_any_offset(void **state)
{
	char text[100];

	(void)state;
	for (size_t at = 0; at < sizeof(text); at++) {
		for (const char *byte = "\n\t\033\177\377"; *byte; byte++) {
			memset(text, 'a', sizeof(text));
			text[at] = *byte;
			assert_int_equal(escape_plain_len(text, sizeof(text), ESCAPE_LINE), at);
			assert_int_equal(escape_plain_len(text, sizeof(text), ESCAPE_BLOCK),
					 *byte == '\n' || *byte == '\t' ? sizeof(text) : at);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(leaves_ordinary_text_alone),
		cmocka_unit_test(shows_controls_and_invisible_characters),
		cmocka_unit_test(keeps_joiners_and_selectors_that_spell),
		cmocka_unit_test(shows_joiners_and_selectors_elsewhere),
		cmocka_unit_test(plain_run_ends_at_any_offset),
		cmocka_unit_test(shows_invalid_utf8_byte_by_byte),
		cmocka_unit_test(any_bytes_become_harmless_utf8),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
