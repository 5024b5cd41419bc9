/* Resolving and connecting, with no worker. Only a listener of the test's own is connected to. */
#include <ifaddrs.h>

#include "bridge/egress/dial.h"
#include "common/os/loopback.h"
#include "tests/unit/support/test.h"

#define OWN_ADDRESS "11.0.0.7"

static struct event_base *base;

/* This and freeifaddrs() stand in for libc's, to give the machine a public address. */
int getifaddrs(struct ifaddrs **ifap)
{
	static struct sockaddr_storage name;
	static struct ifaddrs interface = { .ifa_addr = (struct sockaddr *)&name };
	struct address own;

	address_parse(OWN_ADDRESS, &own);
	address_to_socket(&own, 0, &name);
	*ifap = &interface;
	return 0;
}

void freeifaddrs(struct ifaddrs *ifa)
{
	(void)ifa;
}

static void keep_result(void *context, const struct lookup_result *result)
{
	*(struct lookup_result *)context = *result;
}

/* getaddrinfo() sends no query for an address. */
static const char *restriction_of(const char *address)
{
	struct lookup_result result = { 0 };

	resolver_ask(address, keep_result, &result);
	while (result.count == 0 && !result.failure)
		event_base_loop(base, EVLOOP_ONCE);
	assert_int_equal(result.count, 1);
	return result.candidates[0].restriction ?: "public";
}

static void restricts_the_hosts_own_public_address(void **state)
{
	(void)state;
	assert_ok(resolver_start(base, &test_err));
	assert_string_equal(restriction_of("11.0.0.8"), "public");
	assert_string_equal(restriction_of(OWN_ADDRESS), "an address of the host itself");
}

static void do_nothing(void *context)
{
	(void)context;
}

/* Begins to connect to an allowed address. Returns how that ends, once the rule has been set. */
static int connect_while_rule_becomes(bool allows)
{
	struct net_rule rule = { .allows = true, .at = endpoint_of("127.0.0.1", 0) };
	AUTO_FD int listener = loopback_listen(AF_INET, &rule.at.port, &test_err);
	const struct policy policy = { .rules = { &rule, 1 } };
	struct dial *dial = dial_new(base, &rule.at, do_nothing, NULL);
	struct resolved_address reached;
	struct refusal refusal = { 0 };
	AUTO_FD int sock = -1;
	int result;

	assert_ok(listener);
	assert_int_equal(dial_step(dial, &policy, &sock, &reached, &refusal), 0);
	rule.allows = allows;
	while ((result = dial_step(dial, &policy, &sock, &reached, &refusal)) == 0)
		event_base_loop(base, EVLOOP_ONCE);
	dial_free(dial);
	return result;
}

static void obeys_a_rule_that_changes_while_it_connects(void **state)
{
	(void)state;
	assert_int_equal(connect_while_rule_becomes(true), 1);
	assert_int_equal(connect_while_rule_becomes(false), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(restricts_the_hosts_own_public_address),
		cmocka_unit_test(obeys_a_rule_that_changes_while_it_connects),
	};

	base = event_base_new();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
