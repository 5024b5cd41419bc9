#include "tests/unit/support/test.h"
#include "vmrun/state/store/task.h"

static int create(const char *state_dir, enum task_state state)
{
	AUTO(task_free)
	struct task task = {
		.name = xstrdup("t"),
		.repo = xstrdup("/not\xffUTF-8"),
		.vm.image = xstrdup("image"),
		.vm.memory_bytes = UINT64_C(1) << 40,
		.state = state,
		.launched = true,
		.exit_code = NO_EXIT_CODE,
		.qemu_pid = 7,
	};
	int lock;

	project_at(state_dir, "project", &task.project);
	strv_extend(&task.command, ARGV("", "a\nb"));
	lock = task_create(state_dir, &task, &test_err);
	if (lock >= 0)
		test_write("tasks/t/" VM_DISK, "");
	return lock;
}

static enum task_state state_now(const char *state_dir)
{
	AUTO(task_free) struct task task = { 0 };

	assert_ok(task_read(state_dir, "t", &task, &test_err));
	assert_int_equal(task.qemu_pid != 0, task_is_live(&task));
	return task.state;
}

static void a_record_reads_back(void **state)
{
	AUTO_FD int lock = create(*state, TASK_RUNNING);
	AUTO(task_free) struct task task = { 0 };

	assert_ok(lock);
	assert_ok(task_read(*state, "t", &task, &test_err));
	assert_string_equal(task.repo, "/not\xffUTF-8");
	assert_null(task.base);
	assert_int_equal(task.vm.memory_bytes, UINT64_C(1) << 40);
	assert_int_equal(task.exit_code, NO_EXIT_CODE);
	assert_int_equal(task.command.len, 2);
	assert_string_equal(task.command.items[1], "a\nb");
}

static void the_lock_and_the_disk_outrank_the_record(void **state)
{
	int lock = create(*state, TASK_RUNNING);

	assert_int_equal(state_now(*state), TASK_RUNNING);
	close_fd(&lock);
	assert_int_equal(state_now(*state), TASK_CRASHED);
	assert_ok(unlink("tasks/t/" VM_DISK));
	assert_int_equal(state_now(*state), TASK_DISCARDED);
}

static void a_new_owner_does_not_bring_a_crashed_task_to_life(void **state)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO_FD int lock = create(*state, TASK_RUNNING);

	close_fd(&lock);
	lock = task_own(*state, "t", 0, &task, &test_err);
	assert_ok(lock);
	assert_int_equal(state_now(*state), TASK_CRASHED);
}

static void a_name_is_taken_by_a_record_not_by_a_folder(void **state)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO_FD int lock = -1;

	test_write("tasks/t/task.json.new", "half of one");
	assert_fails(task_read(*state, "t", &task, &test_err), "no task called t");
	lock = create(*state, TASK_EXITED);
	assert_ok(lock);
	assert_fails(create(*state, TASK_EXITED), "already a task called t");
	assert_fails(task_own(*state, "t", 0, &task, &test_err), "in use");
}

static void what_cannot_be_read_is_named(void **state)
{
	AUTO(task_free) struct task task = { 0 };

	test_write("tasks/newer/task.json", "{\"format\": 1000}");
	test_write("tasks/damaged/task.json", "{\"format\": 1}");
	assert_fails(task_read(*state, "newer", &task, &test_err), "a newer vmrun");
	assert_fails(task_read(*state, "damaged", &task, &test_err), "is damaged");
	test_write("tasks/share/task.json",
		   "{\"format\": 1, \"project\": \"p\", \"repo\": \"/r\", \"image\": \"i\", "
		   "\"state\": \"exited\", \"shares\": [\"a=/r\", \"no-folder\"]}");
	assert_fails(task_read(*state, "share", &task, &test_err), "is damaged");
	assert_fails(task_read(*state, "newre", &task, &test_err), "Did you mean 'newer'?");
	assert_fails(task_read(*state, "../t", &task, &test_err), "cannot be the name");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_record_reads_back),
		scratch_test(the_lock_and_the_disk_outrank_the_record),
		scratch_test(a_new_owner_does_not_bring_a_crashed_task_to_life),
		scratch_test(a_name_is_taken_by_a_record_not_by_a_folder),
		scratch_test(what_cannot_be_read_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
