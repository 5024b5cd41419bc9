#include "vmrun/state/store/activity.h"

#include "common/base/str.h"
#include "tests/unit/support/test.h"

static struct task task = { .dir = (char[]){ "." } };
static struct activity activity;

static void apply(const char *key, const char *value)
{
	AUTO(msg_free) struct msg report = { 0 };

	msg_add(&report, key, value);
	activity_apply(&activity, &report);
}

static void read_again(enum task_state state, int exit_code)
{
	task.state = state;
	task.exit_code = exit_code;
	activity_free(&activity);
	activity_read(&task, &activity);
}

static char *repeat(const char *start, const char *piece, size_t count)
{
	struct buf text = { 0 };

	buf_puts(&text, start);
	while (count-- > 0)
		buf_puts(&text, piece);
	return buf_take(&text);
}

static void the_tasks_end_outweighs_the_guests_word(void **state)
{
	static const struct {
		const char *reported;
		enum task_state state;
		int exit_code;
		enum activity_state expected;
	} cases[] = {
		{ "waiting", TASK_STARTING, NO_EXIT_CODE, ACTIVITY_WORKING },
		{ "waiting", TASK_RUNNING, NO_EXIT_CODE, ACTIVITY_WAITING },
		{ "asking", TASK_RUNNING, NO_EXIT_CODE, ACTIVITY_WAITING },
		{ "made up", TASK_RUNNING, NO_EXIT_CODE, ACTIVITY_WORKING },
		{ "working", TASK_EXITED, 0, ACTIVITY_DONE },
		{ "failed", TASK_EXITED, 0, ACTIVITY_FAILED },
		{ "done", TASK_EXITED, 1, ACTIVITY_FAILED },
		{ "done", TASK_CRASHED, 0, ACTIVITY_FAILED },
		{ "done", TASK_STOPPED, EXIT_TIMED_OUT, ACTIVITY_FAILED },
		{ "waiting", TASK_STOPPED, 143, ACTIVITY_NONE },
		{ "waiting", TASK_DISCARDED, NO_EXIT_CODE, ACTIVITY_NONE },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		activity.state = ACTIVITY_WORKING;
		apply("state", cases[i].reported);
		assert_ok(activity_write(&task, &activity, &test_err));
		read_again(cases[i].state, cases[i].exit_code);
		assert_int_equal(activity.state, cases[i].expected);
	}
}

static void a_missing_or_damaged_file_says_nothing(void **state)
{
	(void)state;
	read_again(TASK_RUNNING, NO_EXIT_CODE);
	assert_int_equal(activity.state, ACTIVITY_WORKING);
	test_write(TASK_ACTIVITY, "{\"state\": \"wait");
	read_again(TASK_EXITED, 0);
	assert_int_equal(activity.state, ACTIVITY_DONE);
	assert_null(activity.last_words);
}

static void words_are_escaped_and_cut_between_characters(void **state)
{
	AUTO_FREE char *words = repeat("a", "é", ACTIVITY_WORDS_MAX);

	(void)state;
	apply("words", "a\033[2J\xff\r\n\tb");
	assert_string_equal(activity.last_words, "a\\x1b[2J\\xff\\x0d\n\tb");
	apply("words", words);
	assert_int_equal(strlen(activity.last_words), ACTIVITY_WORDS_MAX - 1 + strlen("..."));
	assert_true(str_ends_with(activity.last_words, "é..."));
	apply("words", "");
	assert_null(activity.last_words);
}

static void counts_add_up_and_never_wrap(void **state)
{
	(void)state;
	activity_free(&activity);
	apply("input_tokens", "3");
	apply("input_tokens", "-1");
	apply("input_tokens", "4");
	apply("output_tokens", "18446744073709551615");
	apply("output_tokens", "18446744073709551615");
	assert_ok(activity_write(&task, &activity, &test_err));
	read_again(TASK_EXITED, 0);
	assert_int_equal(activity.input_tokens, 7);
	assert_int_equal(activity.output_tokens, ACTIVITY_COUNT_MAX);
}

static void take_output(const char *text)
{
	AUTO(buf_free) struct buf tail = { 0 };

	buf_puts(&tail, text);
	activity_take_output(&activity, &tail);
}

static void plain_output_stands_in_for_words(void **state)
{
	AUTO_FREE char *cut = repeat("alf\n", "a", ACTIVITY_WORDS_MAX - strlen("alf\n"));

	(void)state;
	take_output("one\r\ntwo\r\n");
	assert_string_equal(activity.last_words, "one\ntwo");
	take_output("\033[2Ja screen");
	assert_string_equal(activity.last_words, "one\ntwo");
	take_output(cut);
	assert_string_equal(activity.last_words, cut + strlen("alf\n"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(the_tasks_end_outweighs_the_guests_word),
		scratch_test(a_missing_or_damaged_file_says_nothing),
		scratch_test(words_are_escaped_and_cut_between_characters),
		scratch_test(counts_add_up_and_never_wrap),
		scratch_test(plain_output_stands_in_for_words),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
