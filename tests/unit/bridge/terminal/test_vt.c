#include "bridge/terminal/vt.h"
#include "tests/unit/support/noise.h"
#include "tests/unit/support/test.h"

/* Text as it is, and each sequence as <kind marker body intermediate final>. */
static void describe(struct vt_parser *parser, const char *data, size_t len, struct buf *out)
{
	struct cursor in = cursor_over(data, len);
	struct vt_token token;

	while (vt_next(parser, &in, &token)) {
		if (token.kind == VT_TEXT) {
			buf_append(out, token.bytes.at, token.bytes.left);
			continue;
		}
		buf_printf(out, "<%c%.1s", "TECS!"[token.kind], &token.marker);
		buf_append(out, token.body.at, token.body.left);
		buf_printf(out, "%.1s%.1s>", &token.intermediate, &token.final);
	}
}

static void assert_tokens(const char *input, const char *expected)
{
	AUTO(buf_free) struct buf out = { 0 };

	describe(&(struct vt_parser){ 0 }, input, strlen(input), &out);
	assert_string_equal(buf_str(&out), expected);
}

static void splits_sequences_from_text(void **state)
{
	(void)state;
	assert_tokens("a\033[?1;25hb\033[2 q\033(0\033=", "a<C?1;25h>b<C2 q><E(0><E=>");
	assert_tokens("\033]0;t\303\251\a\033P+q\a\033\\x", "<S]0;t\303\251><SP+q\a>x");
}

static void recovers_as_a_terminal_does(void **state)
{
	(void)state;
	assert_tokens("\033[1\n2m", "\n<C12m>");
	assert_tokens("\033[1\030m", "<!>\030m");
	assert_tokens("\033[1\033[2m", "<!><C2m>");
	assert_tokens("\033]0;title\033[m", "<!><Cm>");
	assert_tokens("\033[1?hx", "<!>x");
}

static void bounds_sequences_and_numbers(void **state)
{
	AUTO_FREE char *huge = xasprintf("\033]52;%0*d\aafter", 3 * VT_SEQUENCE_MAX, 0);
	struct cursor list = cursor_over("99999999999999999999;;7", 23);

	(void)state;
	assert_tokens(huge, "<!>after");
	assert_int_equal(vt_number(&list, ';', 1), VT_NUMBER_MAX);
	assert_int_equal(vt_number(&list, ';', 1), 1);
	assert_int_equal(vt_number(&list, ';', 1), 7);
	assert_int_equal(vt_number(&list, ';', 2), 2);
}

static void chunking_makes_no_difference(void **state)
{
	(void)state;
	for (uint64_t round = 1; round <= 500; round++) {
		AUTO(buf_free) struct buf input = { 0 };
		AUTO(buf_free) struct buf pieces = { 0 };
		struct vt_parser parser = { 0 };
		uint64_t seed = round;

		noise_append(&input, &seed, 100);
		for (size_t at = 0, len; at < input.len; at += len) {
			len = 1 + test_random(&seed, MIN(input.len - at, 7));
			describe(&parser, input.data + at, len, &pieces);
		}
		assert_tokens(input.data, buf_str(&pieces));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(splits_sequences_from_text),
		cmocka_unit_test(recovers_as_a_terminal_does),
		cmocka_unit_test(bounds_sequences_and_numbers),
		cmocka_unit_test(chunking_makes_no_difference),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
