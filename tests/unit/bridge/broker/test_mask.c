#include "bridge/broker/mask.h"
#include "common/base/str.h"
#include "common/base/strv.h"
#include "tests/unit/support/test.h"

#define ROUNDS 5000

static void holds_back_only_the_end_of_a_word(void **state)
{
	AUTO(buf_free) struct buf out = { 0 };
	struct mask mask = { .key = "sk-123" };

	(void)state;
	mask_feed(&mask, "data\n\n", 6, &out);
	assert_string_equal(out.data, "data\n\n");
	mask_feed(&mask, "sk-sk-1", 7, &out);
	assert_string_equal(out.data, "data\n\nsk");
	mask_feed(&mask, "23 s", 4, &out);
	assert_string_equal(out.data, "data\n\nsk-****** ");
	mask_finish(&mask, &out);
	assert_string_equal(out.data, "data\n\nsk-****** s");
}

static void treats_a_right_guess_like_a_wrong_one(void **state)
{
	(void)state;
	for (const char *const *guess = ARGV("a sk-1", "a sk-2", "a ####"); *guess; guess++) {
		AUTO(buf_free) struct buf out = { 0 };
		struct mask mask = { .key = "sk-123" };

		mask_feed(&mask, *guess, strlen(*guess), &out);
		assert_string_equal(out.data, "a ");
		mask_finish(&mask, &out);
	}
}

/* Two characters make for many matches, near misses and keys that overlap themselves. */
static void fill(uint64_t *seed, char *text, size_t len)
{
	for (size_t i = 0; i < len; i++)
		text[i] = "a "[test_random(seed, 2)];
}

static void mask_slowly(const char *key, char *text)
{
	for (; *text; text++)
		if (str_after(text, key))
			memset(text, MASK_CHAR, strlen(key));
}

static void gives_the_same_however_it_is_cut(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		AUTO(buf_free) struct buf out = { 0 };
		char key[8] = "";
		char text[128] = "";
		struct mask mask = { .key = key };
		size_t len = test_random(&seed, sizeof(text));

		fill(&seed, key, 1 + test_random(&seed, sizeof(key) - 1));
		fill(&seed, text, len);
		for (size_t at = 0; at < len;) {
			size_t piece = test_random(&seed, MIN(len - at, 12) + 1);

			mask_feed(&mask, text + at, piece, &out);
			at += piece;
			assert_true(at - out.len < strlen(key));
		}
		mask_finish(&mask, &out);
		mask_slowly(key, text);
		assert_string_equal(out.data, text);
		assert_null(strstr(out.data, key));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(holds_back_only_the_end_of_a_word),
		cmocka_unit_test(treats_a_right_guess_like_a_wrong_one),
		cmocka_unit_test(gives_the_same_however_it_is_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
