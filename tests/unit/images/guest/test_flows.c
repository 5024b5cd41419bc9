/* The gateway's packets and its NAT table. That a kernel takes them is tested in a guest. */
#include "images/guest/network/flows.h"
#include "tests/unit/support/test.h"

static struct packet packet;
static struct flows flows;

static struct packet_ends ends_of(const char *from, uint16_t from_port, const char *to)
{
	struct packet_ends ends = { .from.port = from_port, .to.port = 443 };

	assert_true(address_parse(from, &ends.from.address));
	assert_true(address_parse(to, &ends.to.address));
	return ends;
}

static void readdressing_keeps_the_data(void **state)
{
	static const char *const pairs[][2] = { { "192.0.2.1", "192.0.2.2" },
						{ "2001:db8::1", "2001:db8::2" } };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(pairs); i++) {
		const struct packet_ends ends = ends_of(pairs[i][0], 40000, pairs[i][1]);
		const struct packet_ends back = packet_ends_reversed(&ends);
		size_t len;

		packet_make_udp(&packet, &ends, "odd", 3);
		packet_readdress(&packet, &back);
		assert_true(packet_parse(&packet));
		assert_memory_equal(&packet.ends, &back, sizeof(back));
		assert_memory_equal(packet_udp_data(&packet, &len), "odd", 3);
		assert_int_equal(len, 3);
	}
}

static void some_packets_are_passed_over(void **state)
{
	static const char *const pairs[][2] = { { "192.0.2.1", "224.0.0.251" },
						{ "192.0.2.1", "255.255.255.255" },
						{ "2001:db8::1", "ff02::2" } };
	static struct packet error;
	struct packet_ends ends;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(pairs); i++) {
		ends = ends_of(pairs[i][0], 40000, pairs[i][1]);
		packet_make_udp(&packet, &ends, "x", 1);
		assert_false(packet_parse(&packet));
	}
	ends = ends_of("192.0.2.1", 40000, "192.0.2.2");
	packet_make_reset(&packet, &ends, 1, 2);
	assert_true(packet_parse(&packet));
	packet_make_prohibited(&error, &packet);
	assert_false(packet_parse(&error));
	while (packet.len-- > 0)
		assert_false(packet_parse(&packet));

	packet_make_reset(&packet, &ends, 1, 2);
	packet.frame.v4.frag_off = htons(1);
	assert_false(packet_parse(&packet));
}

static void a_new_flow_replaces_one_with_the_same_ends(void **state)
{
	const struct packet_ends ends = ends_of("192.0.2.1", 40000, "192.0.2.2");
	uint16_t old_port = flows_port(&flows, flows_add(&flows, &ends, 1));
	struct flow *flow = flows_add(&flows, &ends, 2);

	(void)state;
	assert_ptr_equal(flows_find(&flows, &ends), flow);
	assert_ptr_equal(flows_at_port(&flows, flows_port(&flows, flow)), flow);
	assert_null(flows_at_port(&flows, old_port));
	assert_null(flows_at_port(&flows, FLOWS_FIRST_PORT - 1));
	assert_null(flows_at_port(&flows, FLOWS_FIRST_PORT + FLOWS_MAX));
}

static void only_a_closed_flow_gives_up_its_port(void **state)
{
	const struct packet_ends open_ends = ends_of("192.0.2.3", 1, "192.0.2.2");
	const struct packet_ends closed_ends = ends_of("192.0.2.3", 2, "192.0.2.2");
	struct flow *open = flows_add(&flows, &open_ends, 0);
	struct packet_ends other = ends_of("192.0.2.4", 1, "192.0.2.2");

	open->connection = (struct connection *)state;
	flows_add(&flows, &closed_ends, 0);
	for (; other.from.port < FLOWS_MAX; other.from.port++) {
		assert_non_null(flows_find(&flows, &closed_ends));
		flows_add(&flows, &other, 0);
	}
	assert_null(flows_find(&flows, &closed_ends));
	assert_ptr_equal(flows_find(&flows, &open_ends), open);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(readdressing_keeps_the_data),
		cmocka_unit_test(some_packets_are_passed_over),
		cmocka_unit_test(a_new_flow_replaces_one_with_the_same_ends),
		cmocka_unit_test(only_a_closed_flow_gives_up_its_port),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
