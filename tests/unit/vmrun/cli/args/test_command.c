#include "tests/unit/support/test.h"
#include "vmrun/cli/args/command.h"

static const struct command demo = {
	.name = "demo",
	.operands = "TASK [-- CMD...]",
	.options = (const struct option[]){ { "share", "DIR", "", 0 },
					    { "detach", NULL, "", 'd' },
					    { 0 } },
	.min_operands = 1,
	.max_operands = 1,
	.takes_command = true,
};

static void options_come_in_any_order_and_spelling(void **state)
{
	AUTO(invocation_free) struct invocation call = { .command = &demo };
	AUTO(strv_free) struct strv shares = { 0 };

	(void)state;
	assert_ok(invocation_parse(&call, ARGV("--share", "-a", "t", "-d", "--share=b=c"),
				   &test_err));
	assert_string_equal(call.operands.items[0], "t");
	assert_true(option_given(&call, "detach"));
	assert_string_equal(option_value(&call, "share"), "b=c");
	option_values(&call, "share", &shares);
	assert_int_equal(shares.len, 2);
	assert_string_equal(shares.items[0], "-a");
}

static void the_guest_command_is_left_alone(void **state)
{
	AUTO(invocation_free) struct invocation call = { .command = &demo };

	(void)state;
	assert_ok(invocation_parse(&call, ARGV("t", "--", "ls", "--help", "--", "-d"), &test_err));
	assert_false(call.wants_help || option_given(&call, "detach"));
	assert_int_equal(call.guest_command.len, 4);
}

static int parse(const char *const *args)
{
	AUTO(invocation_free) struct invocation call = { .command = &demo };

	return invocation_parse(&call, args, &test_err);
}

static void misuse_is_explained(void **state)
{
	(void)state;
	assert_fails(parse(ARGV("t", "--shar", "x")), "Did you mean --share?");
	assert_fails(parse(ARGV("t", "-x")), "vmrun demo --help");
	assert_fails(parse(ARGV("t", "-=x")), "has no option -");
	assert_fails(parse(ARGV("t", "--share")), "--share DIR");
	assert_fails(parse(ARGV("t", "--share", "--", "ls")), "needs a value");
	assert_fails(parse(ARGV("t", "--detach=yes")), "takes no value");
	assert_fails(parse(ARGV("t", "ls")), "goes after '--'");
	assert_fails(parse(ARGV("-d")), "Usage: vmrun demo TASK");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_come_in_any_order_and_spelling),
		cmocka_unit_test(the_guest_command_is_left_alone),
		cmocka_unit_test(misuse_is_explained),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
