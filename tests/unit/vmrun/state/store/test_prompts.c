#include "tests/unit/support/test.h"

#include <string.h>

#include "vmrun/state/store/prompts.h"

static char *repeat(char c, size_t len)
{
	return memset(xcalloc(len + 1, 1), c, len);
}

static int add(struct prompts *prompts, const char *text, uint64_t id, bool pending)
{
	AUTO(prompt_free)
	struct prompt prompt = { .text = xstrdup(text), .id = id, .pending = pending };

	return prompts_add(prompts, &prompt, &test_err);
}

static void reread(const struct task *task, struct prompts *prompts)
{
	assert_ok(prompts_write(task, prompts, &test_err));
	prompts_free(prompts);
	assert_ok(prompts_read(task, prompts, &test_err));
}

static void a_title_is_one_short_line_of_whole_characters(void **state)
{
#define TEN "éééééééééé"
	static const char *const cases[][2] = {
		{ "\n Fix\tthe \r\n\n loop \n", "Fix the loop" },
		{ TEN TEN TEN TEN, TEN TEN TEN TEN },
		{ TEN TEN TEN TEN "x", TEN TEN TEN "ééééééé..." },
		{ TEN TEN TEN "123456 and more", TEN TEN TEN "123456..." },
	};

	(void)state;
	assert_null(prompts_title(&(struct prompts){ 0 }));
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(prompts_free) struct prompts prompts = { 0 };
		AUTO_FREE char *title = NULL;

		assert_ok(add(&prompts, cases[i][0], 0, false));
		assert_ok(add(&prompts, "later", 0, false));
		title = prompts_title(&prompts);
		assert_string_equal(title, cases[i][1]);
	}
}

static void messages_are_limited_and_a_repeat_is_stored_once(void **state)
{
	AUTO(prompts_free) struct prompts prompts = { 0 };
	AUTO_FREE char *half = repeat('x', PROMPTS_PENDING_BYTES_MAX / 2);

	(void)state;
	for (uint64_t id = 1; id <= PROMPTS_PENDING_MAX; id++)
		assert_ok(add(&prompts, "hello", id, true));
	assert_ok(add(&prompts, "hello", 1, true));
	assert_fails(add(&prompts, "hello", 99, true), "at most 32 messages");
	assert_ok(add(&prompts, "a launch's prompt", 0, false));
	assert_int_equal(prompts_count_waiting(&prompts), PROMPTS_PENDING_MAX);

	prompts_drop_waiting(&prompts);
	assert_int_equal(prompts.len, 1);
	assert_ok(add(&prompts, half, 1, true));
	assert_ok(add(&prompts, half, 2, true));
	assert_fails(add(&prompts, "x", 3, true), "512K in all");
}

static void a_turn_that_was_cut_short_waits_again(void **state)
{
	struct task task = { .name = (char[]){ "t" }, .dir = *state, .state = TASK_RUNNING };
	AUTO(prompts_free) struct prompts prompts = { 0 };

	assert_ok(prompts_check_delivered(&task, &test_err));
	assert_ok(add(&prompts, "one", 1, true));
	assert_ok(add(&prompts, "two", 2, true));
	prompts.items[0].started = true;
	reread(&task, &prompts);
	assert_string_equal(prompts_next(&prompts)->text, "two");

	task.state = TASK_CRASHED;
	reread(&task, &prompts);
	assert_string_equal(prompts_next(&prompts)->text, "one");
	assert_fails(prompts_check_delivered(&task, &test_err), "task t has 2 messages waiting");
}

static void old_prompts_go_but_never_the_first_or_one_that_waits(void **state)
{
	const struct task task = { .dir = *state };
	AUTO(prompts_free) struct prompts prompts = { 0 };
	AUTO_FREE char *most = repeat('x', PROMPTS_KEPT_BYTES_MAX - 1);

	assert_ok(add(&prompts, "first", 0, false));
	assert_ok(add(&prompts, "waits", 0, true));
	for (uint64_t id = 1; id <= PROMPTS_KEPT_MAX + 5; id++)
		assert_ok(add(&prompts, "old", id, false));
	reread(&task, &prompts);
	assert_int_equal(prompts.len, 2 + PROMPTS_KEPT_MAX);
	assert_int_equal(prompts.items[2].id, 6);

	assert_ok(add(&prompts, most, 0, false));
	reread(&task, &prompts);
	assert_int_equal(prompts.len, 3);
	assert_string_equal(prompts.items[0].text, "first");
	assert_string_equal(prompts_next(&prompts)->text, "waits");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_title_is_one_short_line_of_whole_characters),
		cmocka_unit_test(messages_are_limited_and_a_repeat_is_stored_once),
		scratch_test(a_turn_that_was_cut_short_waits_again),
		scratch_test(old_prompts_go_but_never_the_first_or_one_that_waits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
