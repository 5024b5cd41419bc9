/* How many CPUs a task has as it moves between KVM and emulation. */
#include "common/base/str.h"
#include "tests/unit/support/test.h"
#include "vmrun/task/launch/configure.h"
#include "vmrun/vm/host/kvm.h"

/* Stands in for the real one, as on a machine with KVM. */
int kvm_choose(const char *accel, bool *kvm, struct err *err)
{
	(void)err;
	*kvm = !str_eq(accel, "tcg");
	return 0;
}

static uint64_t cpus_on(const char *accel, struct task *task)
{
	assert_ok(configure_accel(accel, task, &test_err));
	return task->vm.cpus;
}

static void a_task_from_kvm_is_emulated_with_one_until_it_returns(void **state)
{
	struct task task = { .vm.kvm = true, .vm.cpus = 4 };

	(void)state;
	assert_int_equal(cpus_on("kvm", &task), 4);
	assert_int_equal(cpus_on("tcg", &task), 1);
	assert_int_equal(cpus_on("tcg", &task), 1);
	assert_int_equal(cpus_on("auto", &task), 4);
}

static void a_task_that_asked_for_several_under_emulation_keeps_them(void **state)
{
	struct task task = { .vm.cpus = 3 };

	(void)state;
	assert_int_equal(cpus_on("tcg", &task), 3);
	assert_int_equal(cpus_on("kvm", &task), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_task_from_kvm_is_emulated_with_one_until_it_returns),
		cmocka_unit_test(a_task_that_asked_for_several_under_emulation_keeps_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
