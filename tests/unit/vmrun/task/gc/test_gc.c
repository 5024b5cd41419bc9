#include "common/os/file.h"
#include "tests/unit/support/test.h"
#include "vmrun/state/store/task.h"
#include "vmrun/task/gc/gc.h"

static void note(void *names, const char *kind, const char *name, uint64_t bytes)
{
	(void)bytes;
	assert_string_equal(kind, "leftovers");
	strv_push(names, name);
}

static void a_folder_with_no_record_goes_unless_it_holds_a_disk(void **state)
{
	const struct places places = { .state = *state, .data = *state };
	AUTO(strv_free) struct strv names = { 0 };
	struct gc gc = { .places = &places, .dry_run = true, .report = note, .context = &names };

	test_write("tasks/bare/task.json.new", "half of one");
	test_write("tasks/precious/" VM_DISK, "work");
	assert_int_equal(gc_run(&gc, &test_err), 0);
	assert_int_equal(names.len, 1);
	assert_string_equal(names.items[0], "bare");
	assert_true(file_exists("tasks/bare"));

	gc.dry_run = false;
	assert_int_equal(gc_run(&gc, &test_err), 0);
	assert_false(file_exists("tasks/bare"));
	assert_true(file_exists("tasks/precious/" VM_DISK));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_folder_with_no_record_goes_unless_it_holds_a_disk),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
