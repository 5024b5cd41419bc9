/*
 * The rules that say what a task may reach. A rule names a host, "*." and a domain, or an address,
 * each with an optional ":PORT"; or a group, such as "@apt". With no port, a rule that allows
 * covers ports 80 and 443, and a rule that denies covers every port. No I/O.
 */
#pragma once

#include "common/base/strv.h"
#include "common/net/endpoint.h"

#define NET_GROUP_NAMES "@apt, @cargo, @docker, @gems, @github, @go, @maven, @nix, @npm and @pypi"

struct net_rule {
	bool allows;
	const char *group; /* from net_group_find(); if set, the members below are unused */
	bool is_wildcard;  /* it covers the names beneath at.host, and not that name itself */
	struct endpoint at;
};

/* In order: the last rule that matches a destination decides. */
struct net_rules {
	struct net_rule *items;
	size_t len;
};

struct net_rule_text {
	char text[sizeof("*.") + sizeof(struct endpoint_text)];
};

/* The one static spelling of a group's name, which can be compared as a pointer; or NULL. */
const char *net_group_find(const char *name);

/*
 * Checks a rule as the user wrote it, more strictly than net_rule_parse() and with advice, and
 * returns it as net_rule_text() spells it. The caller frees that.
 */
char *rule_normalise(const char *text, struct err *err);

/* The text names a destination, and does not say whether it is allowed. */
int net_rule_parse(const char *text, bool allows, struct net_rule *out, struct err *err);
struct net_rule_text net_rule_text(const struct net_rule *rule);

/* Always false for a group, whose hosts are not known here. */
bool net_rule_matches(const struct net_rule *rule, const struct endpoint *to);

/* Whether any rule, allowing or denying, has that text. */
bool net_rules_have(const struct net_rules *rules, const char *text);
void net_rules_push(struct net_rules *rules, const struct net_rule *rule);
/* Parses text and appends the rule, unless there is one with that text. */
int net_rules_add(struct net_rules *rules, const char *text, bool allows, struct err *err);
void net_rules_free(struct net_rules *rules);

/*
 * Records and messages hold a rule as "+TEXT" if it allows, and as "-TEXT" if it denies. If any of
 * those is malformed, parsing fails and leaves out empty, which denies everything.
 */
void net_rules_format(const struct net_rules *rules, struct strv *out);
bool net_rules_parse(const struct strv *texts, struct net_rules *out);
