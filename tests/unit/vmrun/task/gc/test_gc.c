#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/os/file.h"
#include "common/os/unix_socket.h"
#include "images/store/layout.h"
#include "tests/unit/support/test.h"
#include "vmrun/state/store/task.h"
#include "vmrun/task/gc/gc.h"

#define STANDBY_VMS "standby/tasks/"
#define CHILD_LIFE_S 60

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

/* Returns once a child holds the folder's lock and listens in it, as a supervisor does. */
static pid_t start_supervisor(const char *dir, const char *socket)
{
	pid_t pid = fork();
	int status;

	if (pid == 0) {
		int lock = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (flock(lock, LOCK_EX) == 0 && socket_listen(socket, &test_err) >= 0) {
			raise(SIGSTOP);
			sleep(CHILD_LIFE_S);
		}
		_exit(1);
	}
	assert_int_equal(waitpid(pid, &status, WUNTRACED), pid);
	assert_true(WIFSTOPPED(status));
	kill(pid, SIGCONT);
	return pid;
}

/* That release described a standby VM, and a layer's build, in a task's record. */
static void vms_of_an_earlier_release_are_ended_and_removed(void **state)
{
	const struct places places = { .state = *state, .data = *state };
	AUTO(strv_free) struct strv names = { 0 };
	const struct gc gc = { .places = &places, .report = note, .context = &names };
	AUTO(vm_free) struct vm ours = { .name = xstrdup("ours"), .spec.image = xstrdup("image") };
	AUTO_FD int alive = vm_create(STANDBY_VMS, &ours, &test_err);
	pid_t supervisor;

	assert_ok(alive);
	test_write(STANDBY_VMS "dead/" TASK_RECORD, "{}");
	test_write(STANDBY_VMS "live/" TASK_RECORD, "{}");
	test_write(LAYOUT_IMAGES "/" LAYOUT_STAGE "0123/tasks/build-1/" TASK_RECORD, "{}");
	supervisor = start_supervisor(STANDBY_VMS "live", STANDBY_VMS "live/" VM_SOCKET);

	assert_int_equal(gc_run(&gc, &test_err), 0);
	assert_int_equal(kill(supervisor, 0), -1);
	assert_false(file_exists(STANDBY_VMS "dead"));
	assert_false(file_exists(STANDBY_VMS "live"));
	assert_false(file_exists(LAYOUT_IMAGES "/" LAYOUT_STAGE "0123"));
	assert_true(file_exists(ours.dir));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_folder_with_no_record_goes_unless_it_holds_a_disk),
		scratch_test(vms_of_an_earlier_release_are_ended_and_removed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
