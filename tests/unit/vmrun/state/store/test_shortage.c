#include "tests/unit/support/test.h"
#include "vmrun/state/store/shortage.h"

static void assert_says(const struct task *task, const char *words)
{
	AUTO_FREE char *text = shortage_describe(task);

	assert_non_null(text);
	assert_contains(text, words);
}

static void the_advice_is_a_command_that_the_task_can_take(void **state)
{
	struct task task = {
		.name = (char[]){ "t" },
		.state = TASK_EXITED,
		.vm = { .memory_bytes = 300 * MIB, .disk_bytes = 1000 * GIB },
	};

	(void)state;
	assert_null(shortage_describe(&task));
	task.out_of_memory = true;
	assert_says(&task, "out of memory (300M)");
	assert_says(&task, ": vmrun resume --memory 600M t");
	task.state = TASK_RUNNING;
	assert_says(&task, ": vmrun stop t; vmrun resume --memory 600M t");
	task.state = TASK_DISCARDED;
	assert_says(&task, ": vmrun run --memory 600M");

	task.vm.memory_bytes = vm_memory_max();
	assert_says(&task, "can have no more");
	task.disk_full = true;
	assert_says(&task, ": vmrun run --disk 1024G");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_advice_is_a_command_that_the_task_can_take),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
