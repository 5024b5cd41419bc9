#include "common/base/str.h"
#include "common/wire/guest.h"
#include "tests/unit/support/test.h"
#include "vmrun/vm/terminal/replay.h"

static void record(struct replay *replay, uint32_t type, const char *data, size_t len)
{
	replay_record(replay, &(struct msg){ type, { .data = (char *)data, .len = len } });
}

/* What is played on one stream. The caller frees it. */
static char *played(struct replay *replay, uint32_t type)
{
	AUTO(buf_free) struct buf encoded = { 0 };
	AUTO(msg_free) struct msg msg = { 0 };
	struct buf text = { 0 };
	struct cursor in;

	assert_ok(replay_play(replay, &encoded, &test_err));
	in = cursor_over(encoded.data, encoded.len);
	while (msg_parse(&in, &msg, &test_err) > 0)
		if (msg.type == type)
			buf_append(&text, msg.body.data, msg.body.len);
	return buf_take(&text);
}

static void assert_replayed_as(const char *output, const char *expected)
{
	AUTO(replay_free) struct replay replay = { .terminal = true };
	AUTO_FREE char *text = NULL;

	for (; *output; output++)
		record(&replay, SESSION_STDOUT, output, 1);
	text = played(&replay, SESSION_STDOUT);
	assert_string_equal(text, expected);
}

static void asks_the_terminal_nothing(void **state)
{
	(void)state;
	assert_replayed_as("a\033[6n\033[c\033[>c\033[>q\033[?u\033[?2026$p\033[18t\033Z\005\a"
			   "\033]11;?\a\033]52;c;?\a\033P+q544e\033\\\033_Ga=q\033\\\033[?4mb",
			   "ab");
	assert_replayed_as("\033[?1004;25h\033[?1004l", "\033[?25h\033[?1004l");
	assert_replayed_as("\033[?1004hx", "x\033[?1004h");
	assert_replayed_as("\033]0;why?\a\033[1;2H\033[31m", "\033]0;why?\a\033[1;2H\033[31m");
}

static void leaves_the_terminal_ready_for_more(void **state)
{
	(void)state;
	assert_replayed_as("a\033[3", "a\033[3");
	assert_replayed_as("\033]0;title\033", "\033]0;title\033");
	assert_replayed_as("\033[1;24r", "\033[1;24r\0337\033[r\0338");
}

static void flood(struct replay *replay, uint64_t seed, const char *line)
{
	AUTO(buf_free) struct buf output = { 0 };

	buf_puts(&output, "\033[?1049h\033[>1u\033[?25l");
	while (output.len < 2 * (size_t)REPLAY_MAX)
		buf_puts(&output, line);
	for (size_t at = 0, len; at < output.len; at += len) {
		len = 1 + test_random(&seed, MIN(output.len - at, 300));
		record(replay, SESSION_STDOUT, output.data + at, len);
		assert_true(replay->messages.len <= REPLAY_MAX);
	}
}

static void starts_cleanly_with_the_modes_of_long_ago(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= 20; seed++) {
		const char *line = seed % 2 ? "first\033[Klast\n" : "\342\202\254";
		AUTO(replay_free) struct replay replay = { .terminal = true };
		AUTO_FREE char *text = NULL;
		const char *rest;

		flood(&replay, seed, line);
		text = played(&replay, SESSION_STDOUT);
		rest = str_after(text, "\033[?1049h\033[>1u\033[?25l") ?: "";
		assert_non_null(str_after(rest, line));
		assert_true(strlen(rest) > REPLAY_MAX / 4);
	}
}

static void pipes_stay_exact_and_apart(void **state)
{
	AUTO(replay_free) struct replay replay = { 0 };
	AUTO_FREE char *out = NULL;
	AUTO_FREE char *errors = NULL;

	(void)state;
	flood(&replay, 1, "a whole line\n");
	record(&replay, SESSION_STDERR, "\033[6n", 4);
	out = played(&replay, SESSION_STDOUT);
	errors = played(&replay, SESSION_STDERR);
	assert_non_null(str_after(out, "a whole line\n"));
	assert_string_equal(errors, "\033[6n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(asks_the_terminal_nothing),
		cmocka_unit_test(leaves_the_terminal_ready_for_more),
		cmocka_unit_test(starts_cleanly_with_the_modes_of_long_ago),
		cmocka_unit_test(pipes_stay_exact_and_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
