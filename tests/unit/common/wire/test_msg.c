#include "common/wire/msg.h"
#include "tests/unit/support/test.h"

static void finds_fields_by_their_whole_key(void **state)
{
	AUTO(msg_free) struct msg msg = { 0 };
	AUTO(strv_free) struct strv args = { 0 };

	(void)state;
	msg_add(&msg, "args", "other");
	msg_add_list(&msg, "arg", ARGV("a=b", ""));
	msg_add_u64(&msg, "n", UINT64_MAX);
	buf_puts(&msg.body, "open=never closed");
	msg_get_list(&msg, "arg", &args);
	assert_int_equal(args.len, 2);
	assert_string_equal(args.items[1], "");
	assert_string_equal(msg_get(&msg, "arg"), "a=b");
	assert_int_equal(msg_get_u64(&msg, "n", 0), UINT64_MAX);
	assert_int_equal(msg_get_u64(&msg, "arg", 7), 7);
	assert_null(msg_get(&msg, "ar"));
	assert_null(msg_get(&msg, "open"));
}

static void carries_a_failure(void **state)
{
	const struct err cause = { .text = "the reason" };
	AUTO(msg_free) struct msg msg = { .type = 99 };

	(void)state;
	assert_ok(msg_expect(&msg, 99, &test_err));
	assert_fails(msg_expect(&msg, MSG_DONE, &test_err), "unexpected message of type 99");
	msg_set_failed(&msg, &cause);
	assert_fails(msg_expect(&msg, MSG_DONE, &test_err), "the reason");
}

static void refuses_a_huge_body_by_its_header(void **state)
{
	uint32_t header[] = { htobe32(MSG_BODY_MAX), htobe32(MSG_DONE) };
	struct cursor cur = cursor_over(header, sizeof(header));
	AUTO(msg_free) struct msg msg = { 0 };

	(void)state;
	assert_int_equal(msg_parse(&cur, &msg, &test_err), 0);
	header[0] = htobe32(MSG_BODY_MAX + 1);
	assert_fails(msg_parse(&cur, &msg, &test_err), "exceeds the limit");
}

static struct msg random_msg(uint64_t *seed)
{
	struct msg msg = { .type = test_random(seed, UINT32_MAX) };

	for (uint64_t left = test_random(seed, 40); left > 0; left--)
		buf_append(&msg.body, &(char){ (char)test_random(seed, 256) }, 1);
	return msg;
}

static void survives_any_split_of_the_stream(void **state)
{
	(void)state;
	enum {
		COUNT = 2000
	};
	AUTO(buf_free) struct buf wire = { 0 };
	AUTO(msg_free) struct msg got = { 0 };
	uint64_t writer = 1, reader = 1, splitter = 2;
	struct cursor arrived;

	for (int i = 0; i < COUNT; i++) {
		AUTO(msg_free) struct msg msg = random_msg(&writer);

		msg_encode(&wire, msg.type, msg.body.data, msg.body.len);
	}
	arrived = cursor_over(wire.data, 0);
	for (int i = 0; i < COUNT; i++) {
		AUTO(msg_free) struct msg sent = random_msg(&reader);

		while (msg_parse(&arrived, &got, &test_err) != 1) {
			size_t to_come = wire.data + wire.len - arrived.at - arrived.left;

			assert_true(to_come > 0);
			arrived.left += 1 + test_random(&splitter, MIN(to_come, 64));
		}
		assert_int_equal(got.type, sent.type);
		assert_int_equal(got.body.len, sent.body.len);
		assert_memory_equal(buf_str(&got.body), buf_str(&sent.body), sent.body.len);
	}
	assert_ptr_equal(arrived.at, wire.data + wire.len);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_fields_by_their_whole_key),
		cmocka_unit_test(carries_a_failure),
		cmocka_unit_test(refuses_a_huge_body_by_its_header),
		cmocka_unit_test(survives_any_split_of_the_stream),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
