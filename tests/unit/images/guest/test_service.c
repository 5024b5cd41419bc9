#include <signal.h>
#include <sys/stat.h>

#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "images/guest/service.h"
#include "tests/unit/support/test.h"

#define TIMEOUT_MS 60000

/* Both commands find the test's folder in $DIR. */
static int start(void **state, const char *run, const char *ready, int timeout_ms)
{
	AUTO(msg_free) struct msg request = { 0 };
	AUTO(strv_free) struct strv env = { 0 };

	msg_add(&request, "name", "db");
	msg_add(&request, "run", run);
	msg_add(&request, "ready", ready);
	msg_add_u64(&request, "timeout_ms", timeout_ms);
	strv_push(&env, "PATH=/usr/bin:/bin");
	strv_push_owned(&env, xasprintf("DIR=%s", (char *)*state));
	return service_start(&request, &env, "logs", &test_err);
}

static pid_t read_pid(void)
{
	AUTO(buf_free) struct buf text = { 0 };

	assert_ok(file_read("pid", 64, &text, &test_err));
	return (pid_t)strtol(buf_str(&text), NULL, 10);
}

static void waits_until_it_is_ready_and_leaves_it_running(void **state)
{
	assert_ok(start(state,
			"cd $DIR; until [ -e probed ]; do sleep 0.01; done; echo $$ >pid; "
			"exec sleep 60",
			"cd $DIR; [ -s pid ] || { touch probed; false; }", TIMEOUT_MS));
	assert_int_equal(spawn_poll(read_pid(), -1, clock_deadline(0)), 0);
	assert_ok(kill(read_pid(), SIGKILL));
}

static void may_leave_a_daemon_and_exit(void **state)
{
	assert_ok(start(state, "(while kill -0 $$; do sleep 0.01; done; touch $DIR/up) &",
			"[ -e $DIR/up ]", TIMEOUT_MS));
	assert_true(file_exists("up"));
}

static void a_failure_shows_its_last_lines_even_while_ready_blocks(void **state)
{
	assert_fails(
		start(state, "seq 100; printf 'no\\0room\\n' >&2; exit 3", "sleep 600", TIMEOUT_MS),
		"it exited with status 3\nIts output ended with:\n82\n");
	assert_true(str_ends_with(test_err.text, "\n100\nno?room"));
}

static void a_long_line_does_not_crowd_out_the_last(void **state)
{
	assert_fails(start(state, "printf '%05000d\\nlast\\n' 0; false", "false", TIMEOUT_MS),
		     "0\nlast");
}

static void one_that_is_never_ready_is_killed(void **state)
{
	for (const char *const *ready = ARGV("false", "sleep 600"); *ready; ready++)
		assert_fails(start(state, "exec sleep 600", *ready, 200), "not ready within");
	assert_fails(start(state, "echo starting; echo $$ >$DIR/pid; exec sleep 600",
			   "[ -s $DIR/pid ] && no-such-program", TIMEOUT_MS),
		     "names a program that is not there\nIt printed:\nstarting");
	assert_int_equal(spawn_wait(read_pid(), &test_err), 128 + SIGKILL);
}

static void the_log_keeps_the_latest_output(void **state)
{
	struct stat st;

	assert_fails(start(state, "seq 1000000; false", "false", TIMEOUT_MS), "999999\n1000000");
	for (const char *const *path = ARGV("logs/db.log", "logs/db.log.1"); *path; path++) {
		assert_ok(stat(*path, &st));
		assert_in_range(st.st_size, 1, SERVICE_LOG_BYTES_MAX);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(waits_until_it_is_ready_and_leaves_it_running),
		scratch_test(may_leave_a_daemon_and_exit),
		scratch_test(a_failure_shows_its_last_lines_even_while_ready_blocks),
		scratch_test(a_long_line_does_not_crowd_out_the_last),
		scratch_test(one_that_is_never_ready_is_killed),
		scratch_test(the_log_keeps_the_latest_output),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
