#include "common/wire/channel.h"
#include "common/wire/guest.h"
#include "tests/unit/support/test.h"
#include "vmrun/task/layers/step.h"

/* Runs a step against a guest that has said all that it is going to. */
static int run_against(const char *output, size_t len, const char *status, struct step_run *run)
{
	AUTO(msg_free) struct msg printed = { .type = SESSION_STDERR };
	AUTO(msg_free) struct msg ended = { .type = SESSION_EXIT };
	AUTO_FD int ours = -1;
	AUTO_FD int guest = -1;

	assert_ok(channel_pair(&ours, &guest, &test_err));
	assert_ok(channel_send(guest, &(struct msg){ .type = MSG_DONE }, &test_err));
	buf_append(&printed.body, output, len);
	assert_ok(channel_send(guest, &printed, &test_err));
	if (status) {
		msg_add(&ended, "status", status);
		assert_ok(channel_send(guest, &ended, &test_err));
	}
	return step_run(run, ours, &(struct step){ 0 }, &test_err);
}

static void only_a_status_of_zero_in_time_is_success(void **state)
{
	AUTO(step_end) struct step_run run = { .timeout_ms = 60000 };

	(void)state;
	assert_ok(run_against("", 0, "0", &run));
	assert_fails(run_against("", 0, "3", &run), "status 3");
	assert_fails(run_against("", 0, "nonsense", &run), "status 255");
	run.timeout_ms = 1;
	assert_fails(run_against("", 0, NULL, &run), "took more than");
}

static void the_tail_is_the_last_lines_whatever_bytes_they_hold(void **state)
{
	AUTO(step_end) struct step_run run = { .timeout_ms = 60000 };
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO(buf_free) struct buf output = { 0 };

	(void)state;
	for (int i = 1; i <= 5000; i++)
		buf_printf(&output, "%d\r\n", i);
	buf_append(&output, "a\0b", 3);
	assert_fails(run_against(output.data, output.len, "1", &run), "status 1");
	assert_true(run.tail.len < output.len);
	step_quote_output(&run, &lines);
	assert_int_equal(lines.len, STEP_TAIL_LINES);
	assert_string_equal(lines.items[lines.len - 2], "| 5000");
	assert_string_equal(lines.items[lines.len - 1], "| a\\x00b");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_status_of_zero_in_time_is_success),
		cmocka_unit_test(the_tail_is_the_last_lines_whatever_bytes_they_hold),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
