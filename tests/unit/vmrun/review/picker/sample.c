#include "tests/unit/vmrun/review/picker/sample.h"

void sample_start(struct sample *sample)
{
	test_git_init("checkout");
	test_git_commit("checkout", "code", "a\nb\nc\n");
	test_task_start(&sample->task, "checkout");
	test_write("guest/.envrc", "export A=1\n");
	test_write("guest/code", "A\nb\nC\n");
	test_write("guest/notes", "note\n");
	test_task_save(&sample->task);
	sample_reload(sample);
}

void sample_reload(struct sample *sample)
{
	struct test_task *task = &sample->task;

	pick_free(&sample->pick);
	sample->pick = (struct pick){ 0 };
	assert_ok(
		pick_load(&task->places, &task->draft, &task->checkout, &sample->pick, &test_err));
}

void sample_free(struct sample *sample)
{
	pick_free(&sample->pick);
	test_task_free(&sample->task);
}

void assert_choices(const struct sample *sample, const char *expected)
{
	AUTO(buf_free) struct buf choices = { 0 };

	for (size_t i = 0; i < sample->pick.len; i++)
		buf_printf(&choices, "%c",
			   "dn.123456789"[sample->pick.items[i].choice - CHOICE_DROP]);
	assert_string_equal(buf_str(&choices), expected);
}
