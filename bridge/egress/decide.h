/* Applies a task's rules to a destination, given the hosts that its groups stand for. No I/O. */
#pragma once

#include "common/net/rule.h"
#include "common/wire/msg.h"

/* A host in a group: a mirror or a registry that one of this machine's tools is set to use. */
struct member {
	const char *group; /* from net_group_find() */
	struct endpoint at;
	char *proxy; /* the URL of the proxy that the tool uses for it, or NULL */
};

struct members {
	struct member *items;
	size_t len;
};

struct decision {
	enum {
		DECISION_NO_RULE,
		DECISION_ALLOW,
		DECISION_DENY
	} verdict;                   /* of the last rule that matches */
	const struct member *member; /* set if an allowed group has the destination */
};

struct decision decide(const struct net_rules *rules, const struct members *members,
		       const struct endpoint *to);

/* Appends a copy, unless there is a member with that group, host and port. */
void members_add(struct members *members, const struct member *member);
void members_free(struct members *members);

/* A message has a "member" field for each: "@GROUP HOST:PORT", then " PROXY_URL" if any. */
void members_write(const struct members *members, struct msg *msg);
void members_read(const struct msg *msg, struct members *out);
