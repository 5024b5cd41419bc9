#include <string.h>

#include "common/base/strv.h"
#include "tests/unit/support/noise.h"
#include "tests/unit/support/test.h"
#include "vmrun/task/terminal/detach_key.h"

static const char *const prefixes[] = {
	"\035", "\033[93;5u", "\033[93;133:1u", "\033[1098::93;5u", "\033[27;5;93~",
};

/* Each of reads arrives by itself. "<detach>" stands for detaching. */
static void assert_passes(const char *const *reads, const char *expected)
{
	AUTO(buf_free) struct buf out = { 0 };
	struct key_scanner keys = { 0 };

	for (; *reads; reads++)
		if (detach_key_scan(&keys, *reads, strlen(*reads), &out))
			buf_puts(&out, "<detach>");
	assert_string_equal(buf_str(&out), expected);
}

static void prefix_works_in_every_encoding(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++) {
		const char *prefix = prefixes[i];
		AUTO_FREE char *with_x = xasprintf("%sxd", prefix);

		assert_passes(ARGV("a", prefix, "dropped"), "a<detach>");
		assert_passes(ARGV(prefix, "\033[100;1;100u"), "<detach>");
		assert_passes(ARGV(prefix, prefix), prefix);
		assert_passes(ARGV(prefix, "xd"), with_x);
	}
	assert_passes(ARGV("\035\035d"), "\035d");
	assert_passes(ARGV("\035\033[100;5u"), "\035\033[100;5u");
	assert_passes(ARGV("\033[93;7ud"), "\033[93;7ud");
}

static void only_a_key_press_follows_the_prefix(void **state)
{
	(void)state;
	assert_passes(ARGV("\033[93;5u", "\033[93;5:3u", "\033[57442;1:3u", "\033[100u"),
		      "\033[57442;1:3u<detach>");
	assert_passes(ARGV("\035", "\033[<35;1;1M\033[I", "d"), "\033[<35;1;1M\033[I<detach>");
	assert_passes(ARGV("\033[93;5u\033[93;5:3ux"), "\033[93;5u\033[93;5:3ux");
}

static void escape_never_waits(void **state)
{
	(void)state;
	assert_passes(ARGV("\033"), "\033");
	assert_passes(ARGV("\033["), "\033[");
	assert_passes(ARGV("\033", "[", "9"), "\033[9");
	assert_passes(ARGV("\035", "\033"), "\035\033");
	assert_passes(ARGV("\035", "\033", "d"), "\035\033d");
	assert_passes(ARGV("\033", "\035d"), "\033<detach>");
	assert_passes(ARGV("\033[93", ";5u", "d"), "<detach>");
}

static void pasted_text_cannot_detach(void **state)
{
	(void)state;
	assert_passes(ARGV("\033[200~\035d\033[201~", "\035d"), "\033[200~\035d\033[201~<detach>");
}

static bool feed_in_pieces(const struct buf *input, uint64_t *seed, struct buf *out)
{
	struct key_scanner keys = { 0 };

	for (size_t at = 0, len; at < input->len; at += len) {
		len = 1 + test_random(seed, MIN(input->len - at, 6));
		if (detach_key_scan(&keys, input->data + at, len, out))
			return true;
	}
	return false;
}

static void chunking_loses_no_key(void **state)
{
	(void)state;
	for (uint64_t round = 1; round <= 1000; round++) {
		AUTO(buf_free) struct buf input = { 0 };
		AUTO(buf_free) struct buf out = { 0 };
		const char *prefix = prefixes[round % ARRAY_LEN(prefixes)];
		uint64_t seed = round;

		noise_append(&input, &seed, 30);
		buf_printf(&input, "%sx", prefix);
		assert_false(feed_in_pieces(&input, &seed, &out));
		assert_string_equal(buf_str(&out), input.data);

		buf_printf(&input, "%s%s", prefix, round % 2 ? "d" : "\033[100u");
		assert_true(feed_in_pieces(&input, &seed, &out));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(prefix_works_in_every_encoding),
		cmocka_unit_test(only_a_key_press_follows_the_prefix),
		cmocka_unit_test(escape_never_waits),
		cmocka_unit_test(pasted_text_cannot_detach),
		cmocka_unit_test(chunking_loses_no_key),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
