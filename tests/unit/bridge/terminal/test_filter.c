#include <regex.h>

#include "bridge/terminal/filter.h"
#include "common/text/escape.h"
#include "tests/unit/support/noise.h"
#include "tests/unit/support/test.h"

#define BAD "\xef\xbf\xbd"

static const struct allowlist interactive = { .interactive = true };
static const struct allowlist watched = { 0 };

/* Cuts the input at random, unless seed is NULL. The caller frees the result. */
static char *filtered(const struct allowlist *allowed, const char *data, size_t len, uint64_t *seed)
{
	struct filter filter = { .allowlist = *allowed };
	struct buf out = { 0 };

	for (size_t at = 0, piece; at < len; at += piece) {
		piece = seed ? 1 + test_random(seed, 4) : len;
		filter_feed(&filter, data + at, MIN(piece, len - at), &out);
	}
	assert_int_equal(strlen(buf_str(&out)), out.len);
	return buf_take(&out);
}

static void assert_becomes(const struct allowlist *allowed, const char *input, const char *expected)
{
	uint64_t seed = 1;
	AUTO_FREE char *whole = filtered(allowed, input, strlen(input), NULL);
	AUTO_FREE char *cut = filtered(allowed, input, strlen(input), &seed);

	assert_string_equal(whole, expected);
	assert_string_equal(cut, expected);
}

static void assert_dropped(const struct allowlist *allowed, const char *sequence)
{
	AUTO_FREE char *input = xasprintf("<%s>", sequence);

	assert_becomes(allowed, input, "<>");
}

static void lets_programs_draw(void **state)
{
	static const char *const kept[] = {
		"plain text that is longer than a block of bytes\r\n\t\b\a\016q\017",
		"caf\303\251 \342\234\263 \360\237\221\251\342\200\215\360\237\222\273 \303\235",
		"\033[m\033[1;31m\033[38;5;200m\033[38:2::1:2:3m\033[4:3m",
		"\033[H\033[;5H\033[2J\033[K\033[3;9r\033[2L\033[5b\033[s\033[u\033[4h",
		"\033[?1049h\033[?25l\033[?2026h\033[5 q\033[!p\0337\0338\033M\033(0\033(B",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(kept); i++) {
		assert_becomes(&interactive, kept[i], kept[i]);
		assert_becomes(&watched, kept[i], kept[i]);
	}
}

static void only_a_guest_that_reads_may_ask_or_change_input(void **state)
{
	static const char *const sequences[] = {
		"\033[6n\033[5n\033[?6n\033[c\033[0c\033[>c\033[>q\033[?2026$p\033[?996n",
		"\033[14t\033[18t\033[22;0;0t\033[23;2t",
		"\033]10;?\a\033]11;?\033\\\033]4;17;?\a",
		"\033]4;1;rgb:ff/00/00\a\033]12;#fff\a\033]104\a\033]104;1\a\033]112\a",
		"\033[?1000h\033[?1006h\033[?1004h\033[?2004h\033[?1h\033=\033c",
		"\033[?u\033[>1u\033[=5;2u\033[<u\033[>4;2m\033[>4;m\033[?4m",
		"\033]0;caf\303\251\a\033]2;\033\\",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(sequences); i++) {
		assert_becomes(&interactive, sequences[i], sequences[i]);
		assert_dropped(&watched, sequences[i]);
	}
}

static void drops_what_reaches_beyond_the_screen(void **state)
{
	static const char *const sequences[] = {
		/* The clipboard */
		"\033]52;c;aGk=\a\033]52;c;?\033\\\033]052;c;aGk=\a\033]4294967348;c;aGk=\a",
		"\033]5522;type=read\033\\\033[?5522h\033]1337;Copy=:aGk=\a",
		/* Files, printers and programs */
		"\033]1337;File=name=eA==:aGk=\a\033]5113;ac=send\033\\\033_Gt=f;L2V0Yw==\033\\",
		"\033[5i\033[?5i\033[i\033]9;7;calc\a\033]7;file:///tmp\a\033]50;font\a",
		"\033]8;;file:///etc/passwd\033\\\033]8;;\033\\\033]3;PROPERTY=x\a",
		/* Multiplexers */
		"\033Ptmux;\033\033]52;c;aGk=\a\033\\\033P\033]52;c;aGk=\a\033\\",
		"\033P1000p\033\\\033]83;exec id\a\033kname\033\\\033^message\033\\",
		/* Typing back */
		"\033[21t\033[20t\033[021t\033[4294967317t\033[21:0t\033[;21t\005\033Z\033[=c",
		"\033P$q;id\n\033\\\033P+q6964\033\\\033[1;1;1;1;9;9*y\033]50;?\a\033[?7777$p",
		"\033P0;1|17/6964\033\\\033]4;id;?\a\033]4;1;?id\a\033]10;a b\a\033[?26n",
		/* The window, and other ways to read bytes */
		"\033[2t\033[3;0;0t\033[8;1;1t\033[?3h\033[?2l\033%@\033 G\033(U\033[61\"p\033[12l",
		"\033[?1001h\033[1;1;1;1;1T\033[1;2;3H\033[1:2H\033[1 !p\033[1?h",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(sequences); i++)
		assert_dropped(&interactive, sequences[i]);
}

static void leaves_nothing_to_read_in_two_ways(void **state)
{
	static const char *const cases[][2] = {
		{ "\23552;c;aGk=\234", BAD "52;c;aGk=" BAD },
		{ "\302\23321t", BAD "21t" },
		{ "\300\233[21t \340\202\23321t \355\240\200", BAD "[21t " BAD "21t " BAD },
		{ "\342\234\033[m\263", BAD "\033[m" BAD },
		{ "\302\177\235", BAD BAD },
		{ "**\030B00", "**B00" }, /* how ZMODEM starts */
		{ "\033[2\0301t\033]5\0322;c\a", "1t2;c\a" },
		{ "\033[2\n1t\033\r]52;c;aGk=\a\033[3\b1m", "\n\r\b\033[31m" },
		{ "\033\033[21t[21t", "[21t" },
		{ "\033]0;open\033[1mtext", "\033[1mtext" },
		{ "\033]0;a\n\302\234\303\235\234b\177\a", "\033]0;ab\a" },
		{ "\033]002;x\a\033[007;99999999999H", "\033]2;x\a\033[7;32767H" },
		{ "\033[?25;5522;1006h", "\033[?25h\033[?1006h" },
		{ "\033]10;?;?;?;?\a", "\033]10;?\a\033]11;?\a\033]12;?\a" },
		{ "\033]11;#dd\a\033]11;?\a\033]10;?\a", "\033]11;#dd\a\033]10;?\a" },
		{ "a\033]52;c;aGk=", "a" },
		{ "a\342\234", "a" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_becomes(&interactive, cases[i][0], cases[i][1]);
	assert_becomes(&(struct allowlist){ .interactive = true, .ascii_only = true },
		       "\303\23552;c\033]0;\303\251x\a", "?52;c\033]0;x\a");
}

static void keeps_to_its_limits(void **state)
{
	AUTO_FREE char *title = xasprintf("\033]0;%0*d\a", ALLOWLIST_TITLE_MAX + 1, 0);
	AUTO_FREE char *cut = xasprintf("\033]0;%0*d\a", ALLOWLIST_TITLE_MAX, 0);
	AUTO_FREE char *huge = xasprintf("\033]0;%0*d\a", 100 * VT_SEQUENCE_MAX, 0);
	AUTO(buf_free) struct buf many = { 0 };

	(void)state;
	assert_becomes(&interactive, title, cut);
	assert_dropped(&interactive, huge);
	buf_puts(&many, "\033[");
	for (int i = 0; i < ALLOWLIST_NUMBERS_MAX; i++)
		buf_puts(&many, "1;");
	buf_puts(&many, "1m");
	assert_dropped(&interactive, many.data);
}

static void append_hostile_noise(struct buf *out, uint64_t *seed)
{
	static const char *const stock[] = {
		"52;c;", "21",   "t",    "i",     "$q",       "0;",       "11;",  "\302",
		"\233",  "\235", "\234", "\033k", "\342\234", "\360\237", "\032",
	};

	for (int i = 0; i < 40; i++) {
		char byte = (char)test_random(seed, 256);

		noise_append(out, seed, test_random(seed, 3));
		if (test_random(seed, 4) == 0)
			buf_append(out, &byte, 1);
		else
			buf_puts(out, stock[test_random(seed, ARRAY_LEN(stock))]);
	}
}

static void assert_utf8_without_c1(const char *text)
{
	uint32_t code_point = 0;

	for (size_t len; *text; text += len) {
		len = utf8_decode(text, strnlen(text, FILTER_CHARACTER_MAX), &code_point);
		assert_true(len > 0 && (code_point < 0x7f || code_point >= 0xa0));
	}
}

/* What may come out, put in a way that owes nothing to our own parser. */
static const char grammar[] =
	"^([^\001-\006\020-\037]"
	"|\033([78DEHMc=>]|[()][0B])"
	"|\033\\[[<=>?]?[0-9;:]*([@A-MPSTXZ`a-hl-nqrsu]| q|[!$]p)"
	"|\033\\[(14|16|18|22|23)(;[0-9]*)*t"
	"|\033]([0124]|1[012]|104|11[012])(;[^\001-\037\177-\237]*)?(\a|\033\\\\))*$";

static void any_input_comes_out_safe_and_the_same_however_cut(void **state)
{
	uint64_t seed = 7;
	regex_t safe;

	(void)state;
	assert_int_equal(regcomp(&safe, grammar, REG_EXTENDED | REG_NOSUB), 0);
	assert_int_equal(regexec(&safe, "a\033]52;c;?\a", 0, NULL, 0), REG_NOMATCH);
	for (int round = 0; round < 3000; round++) {
		struct allowlist allowed = { .interactive = round % 3,
					     .ascii_only = round % 7 == 0 };
		AUTO(buf_free) struct buf input = { 0 };
		AUTO_FREE char *whole = NULL;
		AUTO_FREE char *cut = NULL;

		append_hostile_noise(&input, &seed);
		whole = filtered(&allowed, input.data, input.len, NULL);
		cut = filtered(&allowed, input.data, input.len, &seed);
		assert_string_equal(cut, whole);
		assert_int_equal(regexec(&safe, whole, 0, NULL, 0), 0);
		assert_utf8_without_c1(whole);
		assert_becomes(&allowed, whole, whole);
	}
	regfree(&safe);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lets_programs_draw),
		cmocka_unit_test(only_a_guest_that_reads_may_ask_or_change_input),
		cmocka_unit_test(drops_what_reaches_beyond_the_screen),
		cmocka_unit_test(leaves_nothing_to_read_in_two_ways),
		cmocka_unit_test(keeps_to_its_limits),
		cmocka_unit_test(any_input_comes_out_safe_and_the_same_however_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
