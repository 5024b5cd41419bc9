/* Which tasks may have the same standby VM. */
#include "common/os/file.h"
#include "tests/unit/support/test.h"
#include "vmrun/task/standby/kind.h"

static struct task task_in(const char *repo)
{
	struct task task = { .repo = xstrdup(repo), .vm.image = xstrdup("image"), .vm.cpus = 1 };

	shares_push(&task.shares, "repo", repo);
	return task;
}

/* dir stands for all three of vmrun's folders. */
static struct kind kind_in(char *dir, const struct task *task)
{
	struct kind kind;

	assert_ok(kind_of(&(struct places){ .config = dir, .state = dir, .data = dir }, task, &kind,
			  &test_err));
	return kind;
}

static void assert_changed(char *dir, const struct task *task, struct kind *last)
{
	struct kind kind = kind_in(dir, task);

	assert_string_not_equal(kind.text, last->text);
	*last = kind;
}

static void projects_share_a_kind_unless_they_hide(void **state)
{
	AUTO(task_free) struct task a = task_in("/a");
	AUTO(task_free) struct task b = task_in("/b");

	assert_ok(net_rules_add(&b.rules, "example.com", true, &test_err));
	assert_string_equal(kind_in(*state, &a).text, kind_in(*state, &b).text);
	strv_push(&a.hide, "/notes");
	strv_push(&b.hide, "/notes");
	assert_string_not_equal(kind_in(*state, &a).text, kind_in(*state, &b).text);
}

static void all_that_is_fixed_at_boot_counts_and_is_copied(void **state)
{
	AUTO(task_free) struct task task = task_in("/a");
	AUTO(vm_free) struct vm vm = { 0 };
	AUTO(vm_free) struct vm stored = { 0 };
	AUTO_FD int lock = -1;
	uint64_t *numbers[] = { &task.vm.cpus, &task.vm.memory_bytes, &task.vm.disk_bytes };
	struct strv *lists[] = { &task.vm.limits, &task.unhide, &task.hide };
	struct kind last = kind_in(*state, &task);

	for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
		++*numbers[i];
		assert_changed(*state, &task, &last);
	}
	for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
		strv_push(lists[i], "x=/y");
		assert_changed(*state, &task, &last);
	}
	shares_push(&task.shares, "x", "/y");
	assert_changed(*state, &task, &last);
	task.vm.kvm = true;
	assert_changed(*state, &task, &last);
	str_replace(&task.vm.image, "other");
	assert_changed(*state, &task, &last);

	kind_describe_vm(&task, &vm);
	vm.name = xstrdup("vm");
	lock = vm_create(*state, &vm, &test_err);
	assert_ok(vm_read(vm.dir, &stored, &test_err));
	assert_true(stored.alive && stored.spec.kvm);
	assert_string_equal(stored.spec.image, "other");
	assert_true(stored.spec.cpus == 2 && stored.spec.memory_bytes == 1);
	assert_int_equal(stored.spec.disk_bytes, 1);
	assert_true(strv_contains(&stored.spec.limits, task.vm.limits.items[0]));
	assert_true(strv_contains(&stored.hide, task.hide.items[0]));
	assert_true(strv_contains(&stored.unhide, task.unhide.items[0]));
	assert_int_equal(stored.glob_roots.len, 1 + task.shares.len);
	close_fd(&lock);
	assert_true(vm_await_exit(&stored, 0));
}

static void so_do_the_files_that_hiding_goes_by(void **state)
{
	AUTO(task_free) struct task task = task_in("/a");
	struct kind last = kind_in(*state, &task);

	for (int saves = 0; saves < 2; saves++) {
		assert_ok(file_replace(PLACES_SETTINGS_FILE, "", 0, &test_err));
		assert_changed(*state, &task, &last);
	}
	setenv("GIT_CONFIG_GLOBAL", "/elsewhere", 1);
	assert_changed(*state, &task, &last);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(projects_share_a_kind_unless_they_hide),
		scratch_test(all_that_is_fixed_at_boot_counts_and_is_copied),
		scratch_test(so_do_the_files_that_hiding_goes_by),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
