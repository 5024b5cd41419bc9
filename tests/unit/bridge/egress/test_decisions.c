/* Rules, addresses, proxy settings and ClientHellos. Nothing here opens a socket. */
#include "tests/unit/bridge/egress/rig.h"

#include "bridge/egress/client_hello.h"
#include "bridge/egress/decide.h"
#include "bridge/egress/host_proxy.h"
#include "bridge/egress/policy.h"

static struct endpoint endpoint(const char *text)
{
	struct endpoint parsed;

	assert_ok(endpoint_parse(text, &parsed, &test_err));
	return parsed;
}

static void spells_rules_one_way(void **state)
{
	static const char *const cases[][2] = {
		{ "Example.COM.", "example.com" },
		{ "*.Example.com.:08443", "*.example.com:8443" },
		{ "my_host", "my_host" },
		{ "10.0.0.1:22", "10.0.0.1:22" },
		{ "[2001:DB8:0::1]:80", "[2001:db8::1]:80" },
		{ "[::ffff:10.0.0.1]", "10.0.0.1" },
		{ "@APT", "@apt" },
		{ "@npm", "@npm" },
		{ "xn--bcher-kva.example", "xn--bcher-kva.example" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO_FREE char *rule = rule_normalise(cases[i][0], &test_err);

		assert_string_equal(rule ?: test_err.text, cases[i][1]);
	}
}

static void explains_bad_rules(void **state)
{
	static const char *const cases[][2] = {
		{ "https://me@Example.com:8443/a?b", "write it as: example.com:8443" },
		{ "example.com/a", "write it as: example.com" },
		{ "*", "*.example.com" },
		{ "a.*.example", "*.example.com" },
		{ "*.com", "*.example.com" },
		{ "*.com.", "top-level" },
		{ "*.10.0.0.1", "no wildcard" },
		{ "b\xc3\xbc"
		  "cher.example",
		  "use punycode" },
		{ "127.1", "means 127.0.0.1" },
		{ "0x7f000001", "means 127.0.0.1" },
		{ "0177.0.0.1", "means 127.0.0.1" },
		{ "2130706433", "means 127.0.0.1" },
		{ "1.2.3.256", "0 to 255" },
		{ "::1", "[::1]" },
		{ "[::1", "[ADDRESS]" },
		{ "[fe80::1%eth0]", "not an IPv6" },
		{ "@pip", "@npm and @pypi" },
		{ "@apt:80", "no port" },
		{ "a:0", "1 to 65535" },
		{ "a:65536", "1 to 65535" },
		{ "a:", "1 to 65535" },
		{ "", "missing" },
		{ "a..b", "each part" },
		{ "-a", "each part" },
		{ "a b", "only letters" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		assert_null(rule_normalise(cases[i][0], &test_err));
		assert_contains(test_err.text, cases[i][1]);
	}
}

static void the_last_rule_decides(void **state)
{
	static const struct {
		const char *rules;
		const char *host;
		uint16_t port;
		bool allowed;
	} cases[] = {
		{ "", "a.test", 443, false },
		{ "+a.test", "A.test.", 80, true },
		{ "+a.test", "a.test", 22, false },
		{ "+a.test", "b.a.test", 443, false },
		{ "+a.test:22", "a.test", 443, false },
		{ "+*.a.test", "c.b.a.test", 443, true },
		{ "+*.a.test", "a.test", 443, false },
		{ "+*.a.test", "ba.test", 443, false },
		{ "+a.test:22 -a.test", "a.test", 22, false },
		{ "-a.test +a.test:22", "a.test", 22, true },
		{ "+a.test -a.test:80", "a.test", 443, true },
		{ "+[::1]:81", "[::1]", 81, true },
		{ "+@apt", "mirror.test", 3142, true },
		{ "+@apt", "mirror.test", 80, false },
		{ "+@npm", "mirror.test", 3142, false },
		{ "+@apt -mirror.test", "mirror.test", 3142, false },
		{ "+mirror.test:3142 -@apt", "mirror.test", 3142, false },
	};
	AUTO(members_free) struct members members = { 0 };
	AUTO(msg_free) struct msg msg = { 0 };

	(void)state;
	msg_add(&msg, "member", "@apt mirror.test:3142 http://proxy.test");
	members_read(&msg, &members);
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(strv_free) struct strv texts = { 0 };
		AUTO(net_rules_free) struct net_rules rules = { 0 };
		struct endpoint to = endpoint(cases[i].host);

		to.port = cases[i].port;
		strv_split(&texts, cases[i].rules, strlen(cases[i].rules), ' ');
		assert_true(net_rules_parse(&texts, &rules));
		if ((decide(&rules, &members, &to).verdict == DECISION_ALLOW) != cases[i].allowed)
			fail_msg("'%s' misjudges %s:%u", cases[i].rules, cases[i].host,
				 cases[i].port);
	}
}

static void classifies_addresses(void **state)
{
	static const char *const cases[][2] = {
		{ "0.0.0.0", "unspecified" },
		{ "::", "unspecified" },
		{ "127.255.0.1", "loopback" },
		{ "::1", "loopback" },
		{ "::ffff:127.0.0.1", "loopback" },
		{ "2002:7f00:1::", "loopback" },
		{ "10.1.2.3", "private" },
		{ "172.31.255.255", "private" },
		{ "192.168.0.1", "private" },
		{ "100.127.0.1", "private" },
		{ "fd00:ec2::254", "private" },
		{ "64:ff9b::a00:1", "private" },
		{ "169.254.169.254", "link-local" },
		{ "febf::1", "link-local" },
		{ "224.0.0.1", "multicast" },
		{ "ff02::1", "multicast" },
		{ "255.255.255.255", "reserved" },
		{ "198.19.0.1", "reserved" },
		{ "::10.0.0.1", "reserved" },
		{ "64:ff9b:1::1", "reserved" },
		{ "2001::1", "reserved" },
		{ "fec0::1", "reserved" },
		{ "11.0.0.7", "host itself" },
		{ "64:ff9b::b00:7", "host itself" },
		{ "11.0.0.8", "public" },
		{ "172.32.0.0", "public" },
		{ "100.128.0.0", "public" },
		{ "2600::1", "public" },
		{ "64:ff9b::b00:8", "public" },
		{ "2002:b00:8::", "public" },
	};
	struct address address;
	struct address own;

	(void)state;
	assert_true(address_parse("11.0.0.7", &own));
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		assert_true(address_parse(cases[i][0], &address));
		assert_contains(address_restriction(&address, &own, 1) ?: "public", cases[i][1]);
	}
}

static void admits_restricted_addresses_only_by_consent(void **state)
{
	static const char *const cases[][3] = {
		{ "a.test:443", "11.0.0.1", "" },
		{ "a.test:443", "11.0.0.2", "11.0.0.2" },
		{ "a.test:443", "10.0.0.1", "" },
		{ "a.test:80", "10.0.0.1", "10.0.0.1" },
		{ "a.test:22", "fe80::1", "[fe80::1]:22" },
		{ "a.test:80", "169.254.169.254", "169.254.169.254" },
		{ "mirror.test:80", "10.0.0.9", "" },
		{ "npm.test:80", "10.0.0.9", "10.0.0.9" },
		{ "proxy.test:3128", "10.0.0.9", "" },
		{ "proxy.test:22", "10.0.0.9", "10.0.0.9:22" },
		{ "mirror.test:80", "11.0.0.2", "11.0.0.2" },
	};
	AUTO(msg_free) struct msg msg = { 0 };
	AUTO(policy_free) struct policy policy = { 0 };

	(void)state;
	msg_add_list(&msg, "rule", ARGV("+10.0.0.1:443", "-11.0.0.2", "+@apt"));
	msg_add_list(&msg, "member", ARGV("@apt mirror.test:80", "@npm npm.test:80"));
	msg_add(&msg, "https_proxy", "proxy.test:3128");
	policy_load(&policy, &msg);
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct endpoint to = endpoint(cases[i][0]);
		struct refusal refusal = { 0 };
		struct resolved_address candidate;

		assert_true(address_parse(cases[i][1], &candidate.address));
		candidate.restriction = address_restriction(&candidate.address, NULL, 0);
		assert_int_equal(policy_check_address(&policy, &to, &candidate, &refusal),
				 cases[i][2][0] ? -1 : 0);
		assert_string_equal(refusal.rule.text, cases[i][2]);
	}
}

static void honours_no_proxy(void **state)
{
	static const struct {
		const char *no_proxy;
		const char *to;
		bool direct;
	} cases[] = {
		{ "", "a.test:80", false },
		{ "*", "a.test:80", true },
		{ "x, A.test", "b.a.test:80", true },
		{ ".a.test", "a.test:80", true },
		{ "*.a.test", "b.a.test:80", true },
		{ "a.test", "ba.test:80", false },
		{ "a.test:81", "a.test:80", false },
		{ "10.0.0.0/9", "10.127.0.1:80", true },
		{ "10.0.0.0/9", "10.128.0.1:80", false },
		{ "10.0.0.0/33", "10.0.0.0:80", false },
		{ "0.1", "10.0.0.1:80", false },
		{ "fd00::/8", "[fd00::1]:80", true },
		{ "fd00:0::1", "[fd00::1]:80", true },
		{ "10.0.0.1", "10.0.0.1:80", true },
		{ "", "localhost:80", true },
		{ "", "127.0.0.1:80", true },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct policy policy = { .http_proxy = (char *)"proxy.test",
					 .no_proxy = (char *)cases[i].no_proxy };
		struct endpoint to = endpoint(cases[i].to);

		if ((policy_proxy(&policy, &to, false) == NULL) != cases[i].direct)
			fail_msg("'%s' misroutes %s", cases[i].no_proxy, cases[i].to);
	}
}

static void finds_the_server_name_however_it_is_split(void **state)
{
	struct endpoint name;

	(void)state;
	for (size_t record_len = 1; record_len < 80; record_len++) {
		AUTO(buf_free) struct buf hello = { 0 };

		rig_hello(&hello, "A.test", record_len);
		for (size_t len = 0; len < hello.len; len++)
			assert_int_equal(client_hello_parse(cursor_over(hello.data, len), &name),
					 HELLO_INCOMPLETE);
		assert_int_equal(client_hello_parse(cursor_over(hello.data, hello.len), &name),
				 HELLO_PARSED);
		assert_string_equal(name.host, "a.test");
	}
	assert_int_equal(client_hello_parse(cursor_over("SSH-", 4), &name), HELLO_NOT_TLS);
}

static void refuses_bad_hellos(void **state)
{
	static const char *const names[] = { "", "a.test:443", "a.test\r\n" };
	static const uint8_t endless[CLIENT_HELLO_MAX] = { 22, 3, 1, 0xff, 0xff, 1, 0xff };
	struct endpoint name;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		AUTO(buf_free) struct buf hello = { 0 };

		rig_hello(&hello, names[i], 100);
		assert_int_equal(client_hello_parse(cursor_over(hello.data, hello.len), &name),
				 HELLO_MALFORMED);
	}
	assert_int_equal(client_hello_parse(cursor_over(endless, sizeof(endless)), &name),
			 HELLO_MALFORMED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spells_rules_one_way),
		cmocka_unit_test(explains_bad_rules),
		cmocka_unit_test(the_last_rule_decides),
		cmocka_unit_test(classifies_addresses),
		cmocka_unit_test(admits_restricted_addresses_only_by_consent),
		cmocka_unit_test(honours_no_proxy),
		cmocka_unit_test(finds_the_server_name_however_it_is_split),
		cmocka_unit_test(refuses_bad_hellos),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
