/*
 * Rules about destinations: a host name, "*." and a domain, or an address, each with an optional
 * ":PORT"; or a group, "@apt" or "@npm". With no port, a rule allows ports 80 and 443, and denies
 * all.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/err.h"
#include "common/base/strv.h"
#include "common/net/endpoint.h"

/* Checks a rule as the user wrote it, and returns its one spelling, which the caller frees. */
char *rule_normalise(const char *text, struct err *err);

/* Whether the rule and member fields of an EGRESS_POLICY allow a destination. */
bool rules_allow(const struct strv *rules, const struct strv *members, const char *host,
		 uint16_t port);

struct ruling {
	enum {
		RULING_NONE,
		RULING_ALLOW,
		RULING_DENY
	} verdict;          /* of the last rule that matches */
	const char *member; /* the field of an allowed group that lists it, or NULL */
};

/* The same, in more detail. */
struct ruling rules_judge(const struct strv *rules, const struct strv *members,
			  const struct endpoint *to);

/* The PROXY_URL of a member field, or NULL. */
const char *rule_member_proxy(const char *member);
