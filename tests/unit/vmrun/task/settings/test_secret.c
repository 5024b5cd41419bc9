#include "vmrun/task/settings/secret.h"

#include "tests/unit/support/test.h"

static char name[] = "m";
static char variable[] = "TEST_KEY";

static int read_from_command(const char *const *argv, struct buf *key)
{
	AUTO(strv_free) struct strv words = { 0 };

	strv_extend(&words, argv);
	buf_free(key);
	return secret_read_key(&(struct secret){ .name = name, .from_command = words }, key,
			       &test_err);
}

static void a_key_comes_from_the_environment(void **state)
{
	const struct secret secret = { .name = name, .from_env = variable };
	AUTO(buf_free) struct buf key = { 0 };

	(void)state;
	unsetenv("TEST_KEY");
	assert_fails(secret_read_key(&secret, &key, &test_err), "'m': TEST_KEY is not set");
	setenv("TEST_KEY", " ", 1);
	assert_fails(secret_read_key(&secret, &key, &test_err), "TEST_KEY is empty");
	setenv("TEST_KEY", "one\r\nHost: two", 1);
	assert_fails(secret_read_key(&secret, &key, &test_err), "cannot stand in a header");
	setenv("TEST_KEY", "k-123\n", 1);
	assert_ok(secret_read_key(&secret, &key, &test_err));
	assert_string_equal(key.data, "k-123");
}

static void a_key_is_the_first_line_of_a_command(void **state)
{
	AUTO(buf_free) struct buf key = { 0 };

	(void)state;
	assert_ok(read_from_command(ARGV("printf", "%s\r\nnotes\n", "$k 1"), &key));
	assert_string_equal(key.data, "$k 1");
	assert_ok(read_from_command(ARGV("pwd"), &key));
	assert_string_equal(key.data, "/");
	assert_fails(read_from_command(ARGV("true"), &key), "is empty");
	assert_fails(read_from_command(ARGV("sh", "-c", "echo k; exit 3"), &key), "status 3");
	assert_fails(read_from_command(ARGV("no-such-program"), &key), "cannot run");
	assert_fails(read_from_command(ARGV("yes"), &key), "printed more than");
	assert_int_equal(key.len, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_key_comes_from_the_environment),
		cmocka_unit_test(a_key_is_the_first_line_of_a_command),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
