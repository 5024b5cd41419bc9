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

/* Checks a rule as the user wrote it, and returns its one spelling, which the caller frees. */
char *rule_normalise(const char *text, struct err *err);

/* Whether the rule and member fields of an EGRESS_POLICY allow a destination. */
bool rules_allow(const struct strv *rules, const struct strv *members, const char *host,
		 uint16_t port);
