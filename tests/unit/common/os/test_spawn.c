#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "tests/unit/support/test.h"

#define SCRIPT(text) (&(struct spawn){ .argv = ARGV("sh", "-c", text) })

static void gives_the_status_as_a_shell_does(void **state)
{
	AUTO(capture_free) struct capture io = { 0 };

	(void)state;
	assert_int_equal(spawn_capture(SCRIPT("exit 3"), &io, &test_err), 3);
	/* We ignore this signal, and the child must not. */
	assert_int_equal(spawn_capture(SCRIPT("kill -PIPE $$"), &io, &test_err), 128 + SIGPIPE);
}

static void feeds_and_reads_at_once(void **state)
{
	AUTO_FREE char *text = xasprintf("%1000000s", "end");
	AUTO(capture_free) struct capture io = { .input = text, .input_len = strlen(text) };

	(void)state;
	assert_ok(spawn_check(SCRIPT("tee /dev/fd/2"), &io, &test_err));
	assert_true(strcmp(buf_str(&io.out), text) == 0);
	assert_string_equal(buf_str(&io.errors), text + io.input_len - CAPTURE_ERRORS_MAX);
	assert_ok(spawn_check(SCRIPT("true"), &io, &test_err));
}

static void says_why_it_failed(void **state)
{
	const struct spawn missing = { .argv = ARGV("no-such-program"), .env = ARGV("PATH=/bin") };
	const struct spawn lost = { .argv = ARGV("true"), .dir = "/no/such/folder" };

	(void)state;
	assert_fails(spawn_start(&missing, &test_err), "cannot run no-such-program");
	assert_int_equal(test_err.code, ENOENT);
	assert_fails(spawn_start(&lost, &test_err), "cannot enter /no/such/folder");
	assert_fails(spawn_check(SCRIPT("exit 4"), NULL, &test_err), "sh exited with status 4");
	assert_fails(spawn_check(SCRIPT("echo why >&2; false"), NULL, &test_err), "why");
}

static void stops_a_program_at_its_limits(void **state)
{
	AUTO(capture_free) struct capture loud = { .out_max = 10 };
	AUTO(capture_free) struct capture slow = { .timeout_ms = 20 };

	(void)state;
	assert_fails(spawn_capture(SCRIPT("exec yes"), &loud, &test_err), "more than 10 bytes");
	assert_fails(spawn_capture(SCRIPT("exec sleep 60"), &slow, &test_err), "took more than");
}

static void changes_the_environment(void **state)
{
	AUTO(capture_free) struct capture io = { 0 };
	struct spawn spawn = {
		.argv = ARGV("sh", "-c", "echo $KEPT,$DROPPED,$ADDED"),
		.env = ARGV("DROPPED", "ADDED=3"),
	};

	(void)state;
	setenv("KEPT", "1", 1);
	setenv("DROPPED", "2", 1);
	assert_ok(spawn_check(&spawn, &io, &test_err));
	spawn.clear_env = true;
	assert_ok(spawn_check(&spawn, &io, &test_err));
	assert_string_equal(buf_str(&io.out), "1,,3\n,,3\n");
}

static void passes_only_the_named_descriptors(void **state)
{
	AUTO(capture_free) struct capture io = { 0 };
	struct spawn spawn = {
		.argv = ARGV("sh", "-c", "cat <&3; cat <&4; ! test -e /dev/fd/40"),
		.fd_count = 5,
	};
	AUTO_FD int file = -1;
	AUTO_FD int inheritable = -1;

	(void)state;
	test_write("file", "content");
	file = open("file", O_RDONLY | O_CLOEXEC);
	inheritable = dup2(file, 40);
	spawn.fds[3] = SPAWN_NULL;
	spawn.fds[4] = file;
	assert_ok(spawn_check(&spawn, &io, &test_err));
	assert_string_equal(buf_str(&io.out), "content");
}

static void polls_for_output_the_end_or_the_deadline(void **state)
{
	AUTO(buf_free) struct buf out = { 0 };
	int input[2], output[2];
	pid_t pid;

	(void)state;
	assert_ok(pipe2(input, O_CLOEXEC));
	assert_ok(pipe2(output, O_CLOEXEC));
	pid = spawn_start(&(struct spawn){ .argv = ARGV("cat"),
					   .fds = { input[0], output[1] },
					   .fd_count = 2 },
			  &test_err);
	assert_int_equal(spawn_poll(pid, output[0], clock_deadline(0)), 0);
	assert_ok(fd_write_all(input[1], "x", 1));
	assert_int_equal(spawn_poll(pid, output[0], clock_deadline(NO_TIMEOUT)), SPAWN_READABLE);
	/* A program that keeps printing must not outlast its deadline. */
	assert_int_equal(spawn_poll(pid, output[0], clock_deadline(0)), 0);
	close(input[1]);
	assert_int_equal(spawn_poll(pid, -1, clock_deadline(NO_TIMEOUT)), SPAWN_ENDED);
	assert_int_equal(spawn_poll(pid, output[0], clock_deadline(0)),
			 SPAWN_ENDED | SPAWN_READABLE);
	assert_int_equal(fd_read_some(output[0], &out, 2), 1);
	assert_int_equal(spawn_poll(pid, output[0], clock_deadline(0)), SPAWN_ENDED);
	assert_int_equal(spawn_wait(pid, &test_err), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gives_the_status_as_a_shell_does),
		cmocka_unit_test(feeds_and_reads_at_once),
		cmocka_unit_test(says_why_it_failed),
		cmocka_unit_test(stops_a_program_at_its_limits),
		cmocka_unit_test(changes_the_environment),
		cmocka_unit_test(polls_for_output_the_end_or_the_deadline),
		scratch_test(passes_only_the_named_descriptors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
