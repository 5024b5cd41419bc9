#include "bridge/git/push.h"
#include "tests/unit/support/test.h"

#define NONE "0000000000000000000000000000000000000000"
#define SOME "0123456789abcdef0123456789abcdef01234567"

#define add(push, line) push_add(push, cursor_over(line, sizeof(line) - 1), &test_err)

static void a_push_survives_a_message(void **state)
{
	AUTO(push_free) struct push sent = { 0 };
	AUTO(push_free) struct push got = { 0 };
	AUTO(msg_free) struct msg msg = { 0 };

	(void)state;
	assert_ok(add(&sent, NONE " " SOME " refs/heads/a"));
	assert_ok(add(&sent, SOME " " SOME " refs/heads/b"));
	sent.items[1].fast_forward = true;
	push_encode(&sent, &msg);
	assert_ok(push_decode(&msg, &got, &test_err));
	assert_int_equal(got.len, 2);
	assert_string_equal(got.items[0].ref, "refs/heads/a");
	assert_string_equal(got.items[0].old_oid, "");
	assert_string_equal(got.items[0].new_oid, SOME);
	assert_false(got.items[0].fast_forward);
	assert_true(got.items[1].fast_forward);
}

static void bad_updates_are_refused(void **state)
{
	AUTO(push_free) struct push push = { 0 };

	(void)state;
	assert_fails(add(&push, ""), "malformed");
	assert_fails(add(&push, NONE " " SOME), "malformed");
	assert_fails(add(&push, NONE " " SOME "0 refs/heads/a"), "malformed");
	assert_fails(add(&push, NONE " " SOME " refs/heads/a\0b"), "malformed");
	assert_fails(add(&push, NONE " " SOME " refs/heads/../other/a"), "not one that git allows");
	assert_ok(add(&push, NONE " " SOME " refs/heads/a"));
	assert_fails(add(&push, SOME " " NONE " refs/heads/a"), "twice");
}

static void the_number_of_updates_is_limited(void **state)
{
	AUTO(push_free) struct push push = { 0 };

	(void)state;
	for (int i = 0; i < PUSH_REFS_MAX; i++) {
		AUTO_FREE char *line = xasprintf(NONE " " SOME " refs/heads/b%d", i);

		assert_ok(push_add(&push, cursor_over(line, strlen(line)), &test_err));
	}
	assert_fails(add(&push, NONE " " SOME " refs/heads/a"), "refs at most");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_push_survives_a_message),
		cmocka_unit_test(bad_updates_are_refused),
		cmocka_unit_test(the_number_of_updates_is_limited),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
