#include "bridge/terminal/modes.h"
#include "tests/unit/support/noise.h"
#include "tests/unit/support/test.h"

static void feed(struct modes *modes, const char *output)
{
	modes_feed(modes, &(struct vt_parser){ 0 }, output, strlen(output));
}

static void assert_reset(const struct modes *modes, const char *expected)
{
	AUTO(buf_free) struct buf reset = { 0 };

	modes_write_reset(modes, &reset);
	assert_string_equal(buf_str(&reset), expected);
}

static void assert_undone_by(const char *output, const char *expected)
{
	struct modes modes = { 0 };

	feed(&modes, output);
	assert_reset(&modes, expected);
}

static void write_all(const struct modes *modes, struct buf *out)
{
	modes_write(modes, out);
	modes_write_reports(modes, out);
}

static void resets_only_what_is_set(void **state)
{
	(void)state;
	assert_undone_by("plain\r\n\033[2J", "");
	assert_undone_by("\033[?1049h\033[?25l\033[1m\033[22m\033[?25h\033[?1049l", "");
	assert_undone_by("\033[?1000;1006h\033[?25l", "\033[?25h\033[?1000l\033[?1006l");
	assert_undone_by("\033[?1004h\033[?2004h\033=", "\033[?1004l\033[?2004l\033>");
	assert_undone_by("\033[>4;2m\033[6 q", "\033[>4m\033[0 q");
	assert_undone_by("\033[2;5r", "\0337\033[r\0338");
	assert_undone_by("\033[?25l\033[>1u\033c", "");
}

static void each_screen_has_its_keyboard_stack(void **state)
{
	(void)state;
	assert_undone_by("\033[>1u\033[?1049h\033[>3u\033[>7u", "\033[<2u\033[?1049l\033[<1u");
	assert_undone_by("\033[>1u\033[<9u\033[?u\033[u", "");
	assert_undone_by("\033[=1u\033[=2;2u\033[=1;3u", "\033[=0u");
}

static void follows_colours(void **state)
{
	AUTO(buf_free) struct buf again = { 0 };
	struct modes modes = { 0 };

	(void)state;
	assert_undone_by("\033[38;5;0m", "\033[m");
	assert_undone_by("\033[48;2;1;0;0;49m", "");
	assert_undone_by("\033[31m\0337\033[m\0338", "\033[m");
	assert_undone_by("\033]11;?\a\033]4;1;?\a", "");
	assert_undone_by("\033]11;#123\a\033]4;7;red\a", "\033]104;7\033\\\033]111\033\\");

	feed(&modes, "\033[31;1;38;2;1;2;3;4:3m");
	modes_write(&modes, &again);
	assert_string_equal(buf_str(&again), "\033[m\033[1m\033[4:3m\033[38;2;1;2;3m");
}

static void any_output_can_be_undone_and_redone(void **state)
{
	(void)state;
	for (uint64_t round = 1; round <= 1000; round++) {
		AUTO(buf_free) struct buf output = { 0 };
		AUTO(buf_free) struct buf redo = { 0 };
		AUTO(buf_free) struct buf redo_copy = { 0 };
		AUTO(buf_free) struct buf undo = { 0 };
		struct modes modes = { 0 }, copy = { 0 };
		uint64_t seed = round;

		noise_append(&output, &seed, 1 + round / 2);
		feed(&modes, output.data);
		write_all(&modes, &redo);
		feed(&copy, buf_str(&redo));
		write_all(&copy, &redo_copy);
		assert_string_equal(buf_str(&redo_copy), buf_str(&redo));

		modes_write_reset(&modes, &undo);
		feed(&modes, buf_str(&undo));
		assert_reset(&modes, "");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(resets_only_what_is_set),
		cmocka_unit_test(each_screen_has_its_keyboard_stack),
		cmocka_unit_test(follows_colours),
		cmocka_unit_test(any_output_can_be_undone_and_redone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
