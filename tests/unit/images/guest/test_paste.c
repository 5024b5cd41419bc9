#include "tests/unit/support/test.h"

#include <pty.h>
#include <string.h>

#include "common/os/file.h"
#include "images/guest/command/paste.h"

#define NO_TERMINAL (-1)

static void watch(struct paste *paste, const char *output)
{
	paste_watch(paste, output, strlen(output));
}

static void it_waits_for_the_program_and_its_text_is_never_a_key(void **state)
{
	AUTO(paste_free) struct paste paste = { 0 };
	AUTO(buf_free) struct buf keys = { 0 };

	(void)state;
	paste_begin(&paste, "a\n\tb\033[201~\003", true);
	watch(&paste, "\033[?2004h\033[?2004l\033\033[?20");
	assert_false(paste_step(&paste, NO_TERMINAL, false, &keys));
	assert_int_equal(keys.len, 0);

	watch(&paste, "04h");
	assert_false(paste_step(&paste, NO_TERMINAL, false, &keys));
	assert_false(paste_step(&paste, NO_TERMINAL, true, &keys));
	assert_false(paste_step(&paste, NO_TERMINAL, false, &keys));
	assert_true(paste_step(&paste, NO_TERMINAL, false, &keys));
	assert_string_equal(buf_str(&keys), "\033[200~a\r\tb [201~ \033[201~\r");
}

static void a_program_that_reads_lines_gets_all_of_it_as_one(void **state)
{
	AUTO(paste_free) struct paste paste = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(buf_free) struct buf keys = { 0 };
	AUTO(buf_free) struct buf line = { 0 };
	AUTO_FD int master = -1;
	AUTO_FD int terminal = -1;

	(void)state;
	assert_int_equal(openpty(&master, &terminal, NULL, NULL, NULL), 0);
	while (text.len < 6000)
		buf_puts(&text, "word\n");
	paste_begin(&paste, text.data, false);
	while (!paste_step(&paste, terminal, false, &keys))
		;
	assert_ok(fd_write_all(master, keys.data, keys.len));
	while (!strchr(buf_str(&line), '\n'))
		assert_true(fd_read_some(terminal, &line, text.len) > 0);
	assert_int_equal(line.len, text.len + 1);
}

static void a_paste_settles_once_the_guest_is_idle(void **state)
{
	AUTO(paste_free) struct paste paste = { 0 };
	AUTO(buf_free) struct buf keys = { 0 };

	(void)state;
	test_write("busy", "0.90 0.50 0.10 11/81 900\n");
	test_write("idle", "0.90 0.50 0.10 1/81 900\n");
	paste_begin(&paste, "a", false);
	assert_false(paste_step(&paste, NO_TERMINAL, false, &keys));
	assert_true(paste_is_settling(&paste, "busy"));
	assert_false(paste_is_settling(&paste, "idle"));
	paste.busy_ms = 0;
	assert_false(paste_is_settling(&paste, "busy"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_waits_for_the_program_and_its_text_is_never_a_key),
		cmocka_unit_test(a_program_that_reads_lines_gets_all_of_it_as_one),
		scratch_test(a_paste_settles_once_the_guest_is_idle),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
