/* The name server and its table. Queries and replies are made and read by the C library's code. */
#include <arpa/inet.h>
#include <resolv.h>
#include <string.h>

#include "common/base/strv.h"
#include "images/guest/network/dns.h"
#include "tests/unit/support/test.h"

#define OWN_NAME "My-Task"

static struct names names;
static struct err refusal;

static int set_up(void **state)
{
	struct name_range range;

	(void)state;
	assert_ok(name_range_parse("10.9.8.0/24", &range, &test_err));
	names = names_new(range);
	refusal = (struct err){ 0 };
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	names_free(&names);
	return 0;
}

static size_t make_query(const char *name, ns_type type, uint8_t query[NS_PACKETSZ])
{
	int len = res_mkquery(ns_o_query, name, ns_c_in, type, NULL, 0, NULL, query, NS_PACKETSZ);

	assert_true(len > 0);
	return len;
}

/* Returns the record's value, or what there was in its place. It lasts until the next call. */
static const char *ask(const char *name, ns_type type)
{
	static char text[NS_MAXDNAME];
	AUTO(buf_free) struct buf reply = { 0 };
	uint8_t query[NS_PACKETSZ];
	size_t len = make_query(name, type, query);
	ns_msg parsed;
	ns_rr record;

	dns_answer(&names, OWN_NAME, query, len, &reply, &refusal);
	assert_ok(ns_initparse((uint8_t *)reply.data, reply.len, &parsed));
	assert_memory_equal(reply.data, query, NS_INT16SZ);
	assert_memory_equal(reply.data + NS_HFIXEDSZ, query + NS_HFIXEDSZ, len - NS_HFIXEDSZ);
	if (ns_msg_getflag(parsed, ns_f_rcode) != ns_r_noerror)
		return ns_msg_getflag(parsed, ns_f_rcode) == ns_r_nxdomain ? "no name" : "failure";
	if (ns_parserr(&parsed, ns_s_an, 0, &record) < 0)
		return "no record";
	assert_int_equal(ns_rr_type(record), type);
	if (type == ns_t_a)
		return inet_ntop(AF_INET, ns_rr_rdata(record), text, sizeof(text));
	assert_true(dn_expand(ns_msg_base(parsed), ns_msg_end(parsed), ns_rr_rdata(record), text,
			      sizeof(text)) > 0);
	return text;
}

static const char *name_at(const char *text)
{
	struct address address;

	assert_true(address_parse(text, &address));
	return names_find(&names, &address) ?: "none";
}

static void a_name_keeps_one_address_however_it_is_spelt(void **state)
{
	AUTO_FREE char *address = xstrdup(ask("Web.Example.TEST.", ns_t_a));
	AUTO_FREE char *reverse = xasprintf("%s.8.9.10.in-addr.arpa", strrchr(address, '.') + 1);

	(void)state;
	assert_string_not_equal(ask("db", ns_t_a), address);
	assert_string_equal(ask("web.example.test", ns_t_a), address);
	assert_string_equal(name_at(address), "web.example.test");
	assert_string_equal(ask(reverse, ns_t_ptr), "web.example.test");
}

static void an_address_does_not_depend_on_earlier_names(void **state)
{
	AUTO_FREE char *address = xstrdup(ask("b.test", ns_t_a));

	tear_down(state);
	set_up(state);
	ask("a.test", ns_t_a);
	assert_string_equal(ask("b.test", ns_t_a), address);
}

static void some_questions_take_no_address(void **state)
{
	static const struct {
		const char *name;
		ns_type type;
		const char *answer;
	} cases[] = {
		{ "a.test", ns_t_aaaa, "no record" },
		{ "_ldap._tcp.a.test", ns_t_srv, "no record" },
		{ "a.invalid", ns_t_a, "no name" },
		{ "app.localhost", ns_t_a, "127.0.0.1" },
		{ "my-task", ns_t_a, "10.9.8.2" },
		{ "2.8.9.10.in-addr.arpa", ns_t_ptr, OWN_NAME },
		{ "1.8.9.10.in-addr.arpa", ns_t_ptr, "no name" },
		{ "7.2.0.192.in-addr.arpa", ns_t_ptr, "no name" },
		{ "in-addr.arpa", ns_t_a, "no name" },
		{ "1.0.ip6.arpa", ns_t_ptr, "no name" },
		{ ".", ns_t_a, "no name" },
		{ "192.0.2.7", ns_t_a, "no name" },
		{ "a.test:80", ns_t_a, "no name" },
		{ "a\\.b.test", ns_t_a, "no name" },
		{ "a.test\\013\\010x", ns_t_a, "no name" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_string_equal(ask(cases[i].name, cases[i].type), cases[i].answer);
	for (uint32_t i = 0; i < names.range.size; i++)
		assert_null(names.slots[i]);
}

static void a_full_table_refuses_new_names_and_keeps_the_old(void **state)
{
	(void)state;
	assert_int_equal(names_capacity(&names), 252);
	for (int round = 0; round < 2; round++) {
		for (uint32_t i = 0; i < names_capacity(&names); i++) {
			AUTO_FREE char *name = xasprintf("n%u.test", i);

			assert_string_equal(name_at(ask(name, ns_t_a)), name);
		}
		assert_string_equal(ask("late.test", ns_t_a), "failure");
		assert_contains(refusal.text, "late.test gets no address: 252 names have one");
	}
	for (const char *const *other = ARGV("10.9.8.0", "10.9.8.1", "10.9.8.2", "10.9.8.255",
					     "10.9.9.3", "10.9.7.255", "2001:db8::10.9.8.3");
	     *other; other++)
		assert_string_equal(name_at(*other), "none");
}

static void a_damaged_query_gets_an_error_or_nothing(void **state)
{
	uint8_t query[NS_PACKETSZ];
	size_t len = make_query("a.test", ns_t_a, query);
	AUTO(buf_free) struct buf reply = { 0 };

	(void)state;
	for (size_t cut = 0; cut < len; cut++) {
		buf_truncate(&reply, 0);
		assert_ok(dns_answer(&names, OWN_NAME, query, cut, &reply, &test_err));
		assert_int_equal(reply.len, cut < NS_HFIXEDSZ ? 0 : NS_HFIXEDSZ);
		assert_true(reply.len == 0 || ((HEADER *)reply.data)->rcode == ns_r_formerr);
	}
	/* A name that points at itself. */
	memcpy(query + NS_HFIXEDSZ, (uint8_t[]){ NS_CMPRSFLGS, NS_HFIXEDSZ }, 2);
	buf_truncate(&reply, 0);
	assert_ok(dns_answer(&names, OWN_NAME, query, len, &reply, &test_err));
	assert_true(((HEADER *)reply.data)->rcode == ns_r_formerr);

	/* Answering a reply could start a loop. */
	memcpy(query, reply.data, reply.len);
	buf_truncate(&reply, 0);
	assert_ok(dns_answer(&names, OWN_NAME, query, len, &reply, &test_err));
	assert_int_equal(reply.len, 0);
}

static void a_range_must_be_one_that_a_guest_can_route(void **state)
{
	static const char *const cases[][2] = {
		{ "10.0.0.0", "expected an IPv4 range" },
		{ "fd00::/16", "expected an IPv4 range" },
		{ "10.0.0.0/", "expected an IPv4 range" },
		{ "10.0.0.0/8", "from /16 to /24" },
		{ "10.0.0.0/25", "from /16 to /24" },
		{ "10.0.1.0/16", "not the first address" },
		{ "127.1.0.0/16", "must lie outside" },
		{ "0.0.0.0/16", "must lie outside" },
		{ "239.0.0.0/16", "must lie outside" },
	};
	struct name_range range;

	(void)state;
	assert_ok(name_range_parse(NAME_RANGE_DEFAULT, &range, &test_err));
	assert_int_equal(range.size, 65536);
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		assert_int_equal(name_range_parse(cases[i][0], &range, &refusal), -1);
		assert_contains(refusal.text, cases[i][1]);
	}
}

#define dns_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		dns_test(a_name_keeps_one_address_however_it_is_spelt),
		dns_test(an_address_does_not_depend_on_earlier_names),
		dns_test(some_questions_take_no_address),
		dns_test(a_full_table_refuses_new_names_and_keeps_the_old),
		dns_test(a_damaged_query_gets_an_error_or_nothing),
		dns_test(a_range_must_be_one_that_a_guest_can_route),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
