#include "common/wire/pktline.h"
#include "tests/unit/support/test.h"

static int parse(const char *text)
{
	struct cursor in = cursor_over(text, strlen(text));
	struct pktline packet;

	return pktline_parse(&in, &packet, &test_err);
}

static void packets_come_back_as_written(void **state)
{
	AUTO(buf_free) struct buf wire = { 0 };
	struct pktline packet;
	struct cursor in;

	(void)state;
	pktline_append(&wire, "version=1");
	buf_puts(&wire, "0004" PKTLINE_FLUSH);
	assert_string_equal(wire.data, "000eversion=1\n00040000");
	in = cursor_over(wire.data, wire.len);
	assert_int_equal(pktline_parse(&in, &packet, &test_err), 1);
	assert_int_equal(packet.text.left, 9);
	assert_memory_equal(packet.text.at, "version=1", 9);
	assert_int_equal(pktline_parse(&in, &packet, &test_err), 1);
	assert_false(packet.is_flush);
	assert_int_equal(packet.text.left, 0);
	assert_int_equal(pktline_parse(&in, &packet, &test_err), 1);
	assert_true(packet.is_flush);
	assert_int_equal(in.left, 0);
}

static void part_of_a_packet_is_left_alone(void **state)
{
	const char wire[] = "0009hello";
	struct pktline packet;

	(void)state;
	for (size_t len = 0; len < strlen(wire); len++) {
		struct cursor in = cursor_over(wire, len);

		assert_int_equal(pktline_parse(&in, &packet, &test_err), 0);
		assert_int_equal(in.left, len);
	}
}

static void bad_lengths_are_refused(void **state)
{
	(void)state;
	assert_fails(parse("0001"), "impossible length");
	assert_fails(parse("0003"), "impossible length");
	assert_fails(parse("fff1"), "impossible length");
	assert_fails(parse("0x05a"), "does not start with");
	assert_fails(parse("-005a"), "does not start with");
	assert_int_equal(parse("fff0"), 0);
}

static void long_text_is_cut_to_fit(void **state)
{
	AUTO_FREE char *text = xasprintf("%*s", 2 * PKTLINE_MAX, "");
	AUTO(buf_free) struct buf wire = { 0 };

	(void)state;
	pktline_append(&wire, text);
	assert_int_equal(wire.len, PKTLINE_MAX);
	assert_int_equal(parse(wire.data), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(packets_come_back_as_written),
		cmocka_unit_test(part_of_a_packet_is_left_alone),
		cmocka_unit_test(bad_lengths_are_refused),
		cmocka_unit_test(long_text_is_cut_to_fit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
