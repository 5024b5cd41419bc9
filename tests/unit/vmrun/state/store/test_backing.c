#include <sys/stat.h>

#include "common/os/file.h"
#include "tests/unit/support/test.h"
#include "vmrun/state/store/backing.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/state/store/teardown.h"

static void create(const char *state_dir, const char *name, struct task *task)
{
	AUTO_FD int lock = -1;

	task->name = xstrdup(name);
	task->repo = xstrdup("/repo");
	task->vm.image = xstrdup("image");
	project_at(state_dir, "project", &task->project);
	lock = task_create(state_dir, task, &test_err);
	assert_ok(lock);
}

static int push(struct task *task, const char *overlay)
{
	AUTO_FREE char *staged = backing_stage(task, &test_err);

	test_write(staged, overlay);
	return backing_push(task, staged, &test_err);
}

/* What the files of the stored chain hold, the lowest first. */
static void assert_chain(const char *state_dir, const char *name, const char *expected)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO(strv_free) struct strv files = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	assert_ok(task_record_read(state_dir, name, &task, &test_err));
	backing_list(task.dir, task.backing_files, &files);
	strv_push_owned(&files, task_path(&task, VM_DISK));
	for (size_t i = 0; i < files.len; i++)
		assert_ok(file_read(files.items[i], 100, &text, &test_err));
	assert_string_equal(buf_str(&text), expected);
}

static void a_fork_keeps_the_files_of_a_discarded_original(void **state)
{
	AUTO(task_free) struct task original = { 0 };
	AUTO(task_free) struct task fork = { .backing_files = 2 };

	create(*state, "a", &original);
	test_write("tasks/a/" VM_DISK, "0");
	assert_ok(push(&original, "1"));
	assert_ok(push(&original, "2"));
	create(*state, "b", &fork);
	assert_ok(backing_link(&fork, original.dir, &test_err));
	test_write("tasks/b/" VM_DISK, "b");
	assert_ok(push(&original, "3"));
	assert_chain(*state, "a", "0123");

	assert_ok(teardown_discard(&original, &test_err));
	assert_false(file_exists("tasks/a/" VM_BACKING));
	assert_chain(*state, "b", "01b");
}

static void the_disk_stays_on_top_unless_the_record_is_written(void **state)
{
	AUTO(task_free) struct task task = { 0 };

	create(*state, "a", &task);
	test_write("tasks/a/" VM_DISK, "0");
	assert_ok(mkdir("tasks/a/" TASK_RECORD ".new", 0700));
	assert_fails(push(&task, "lost"), TASK_RECORD);
	assert_chain(*state, "a", "0");
	assert_ok(rmdir("tasks/a/" TASK_RECORD ".new"));
	assert_ok(push(&task, "1"));
	assert_chain(*state, "a", "01");
}

static void an_exchange_by_links_that_was_cut_short_is_undone(void **state)
{
	AUTO(task_free) struct task task = { 0 };

	create(*state, "a", &task);
	test_write("tasks/a/" VM_DISK, "0");
	assert_ok(push(&task, "1"));
	assert_ok(backing_mend(&task, &test_err));
	assert_chain(*state, "a", "01");

	assert_ok(link("tasks/a/" VM_DISK, "tasks/a/" VM_BACKING "/1.qcow2"));
	task.backing_files++;
	assert_ok(task_record_write(&task, &test_err));
	assert_ok(backing_mend(&task, &test_err));
	assert_chain(*state, "a", "01");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_fork_keeps_the_files_of_a_discarded_original),
		scratch_test(the_disk_stays_on_top_unless_the_record_is_written),
		scratch_test(an_exchange_by_links_that_was_cut_short_is_undone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
