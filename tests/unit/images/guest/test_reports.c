#include "images/guest/command/reports.h"

#include "common/wire/guest.h"
#include "tests/unit/support/test.h"

static void a_report_reaches_the_listener_if_there_is_one(void **state)
{
	AUTO_FREE char *words = xasprintf("words=%*s", 2 * REPORT_BYTES_MAX, "");
	AUTO(msg_free) struct msg report = { 0 };
	AUTO(buf_free) struct buf received = { 0 };
	AUTO_FD int sock = -1;
	struct cursor in;

	(void)state;
	assert_ok(reports_parse(ARGV("state=waiting", words, "cost_usd=0.006959999999"), &report,
				&test_err));
	assert_ok(reports_send("socket", &report, &test_err));
	sock = reports_listen("socket", &test_err);
	assert_false(reports_receive(sock, &received));
	assert_ok(reports_send("socket", &report, &test_err));
	assert_true(reports_receive(sock, &received));

	in = cursor_over(received.data, received.len);
	assert_int_equal(msg_parse(&in, &report, &test_err), 1);
	assert_int_equal(report.type, SESSION_REPORT);
	assert_string_equal(msg_get(&report, "state"), "waiting");
	assert_int_equal(strlen(msg_get(&report, "words")), REPORT_WORDS_MAX);
	assert_int_equal(msg_get_u64(&report, "cost_micro_usd", 0), 6960);
	close_fd(&sock);
	assert_ok(reports_send("socket", &report, &test_err));
}

static void bad_arguments_are_explained(void **state)
{
	static const char *const cases[][2] = {
		{ NULL, "expected KEY=VALUE" },
		{ "waiting", "expected KEY=VALUE" },
		{ "state=idle", "state: expected working" },
		{ "tokens=1", "The keys are" },
		{ "input_tokens=1.5", "a whole number" },
		{ "cost_usd=nan", "expected dollars" },
		{ "cost_usd=-1", "expected dollars" },
	};
	AUTO(msg_free) struct msg report = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_fails(reports_parse(ARGV(cases[i][0]), &report, &test_err), cases[i][1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_report_reaches_the_listener_if_there_is_one),
		scratch_test(bad_arguments_are_explained),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
