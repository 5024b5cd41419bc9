#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/pidfd.h"
#include "common/text/units.h"
#include "tests/unit/support/test.h"
#include "vmrun/task/terminal/screen.h"

#define CLIPBOARD "\033]52;c;eA==\a"

static void long_output_is_filtered_whole(void **state)
{
	AUTO(buf_free) struct buf bytes = { 0 };
	AUTO(buf_free) struct buf expected = { 0 };
	struct screen screen;

	(void)state;
	while (bytes.len < MSG_BODY_MAX) {
		buf_puts(&bytes, "\033[31mred" CLIPBOARD "\n");
		buf_puts(&expected, "\033[31mred\n");
	}
	screen_init(&screen, SCREEN_ANYWHERE);
	assert_ok(screen_filter(&screen, STDOUT_FILENO, &bytes, &test_err));
	assert_true(str_eq(buf_str(&bytes), buf_str(&expected)));
	screen_close(&screen, false);
}

static void the_interpreter_is_confined(void **state)
{
	AUTO(interpreter_stop) struct interpreter interpreter = { 0 };
	AUTO(buf_free) struct buf facts = { 0 };
	AUTO(buf_free) struct buf status = { 0 };
	AUTO_FREE char *path = NULL;

	(void)state;
	assert_ok(interpreter_ask(&interpreter, &(struct msg){ .type = TERMINAL_NOTE }, NULL,
				  &test_err));
	path = xasprintf("/proc/self/fdinfo/%d", interpreter.process);
	assert_ok(file_read(path, MIB, &facts, &test_err));
	free(path);
	path = xasprintf("/proc/%ld/status",
			 strtol(strstr(buf_str(&facts), "Pid:") + strlen("Pid:"), NULL, 10));
	assert_ok(file_read(path, MIB, &status, &test_err));
	assert_non_null(strstr(buf_str(&status), "Seccomp:\t2"));
	assert_non_null(strstr(buf_str(&status), "CapBnd:\t0000000000000000"));
}

static void nothing_passes_once_the_interpreter_has_died(void **state)
{
	AUTO(buf_free) struct buf bytes = { 0 };
	struct screen screen;

	(void)state;
	screen_init(&screen, SCREEN_ANYWHERE);
	buf_puts(&bytes, "first");
	assert_ok(screen_filter(&screen, STDOUT_FILENO, &bytes, &test_err));
	pidfd_kill(screen.interpreter.process);
	for (int attempt = 0; attempt < 2; attempt++) {
		buf_puts(&bytes, CLIPBOARD);
		assert_fails(screen_filter(&screen, STDOUT_FILENO, &bytes, &test_err),
			     TERMINAL_PROGRAM);
		assert_int_equal(bytes.len, 0);
	}
	screen_close(&screen, false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(long_output_is_filtered_whole),
		cmocka_unit_test(the_interpreter_is_confined),
		cmocka_unit_test(nothing_passes_once_the_interpreter_has_died),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
