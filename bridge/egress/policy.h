/* What the guest may reach, and through which proxy. Trusts an EGRESS_POLICY. No I/O. */
#pragma once

#include "bridge/egress/decide.h"
#include "bridge/egress/refusal.h"
#include "common/net/address.h"

struct policy {
	char *task;
	struct net_rules rules;
	struct members members;
	char *http_proxy; /* this and the next two are empty if the host has none */
	char *https_proxy;
	char *no_proxy;
};

/* An address that a destination resolved to. */
struct resolved_address {
	struct address address;
	const char *restriction; /* from address_restriction() */
};

/* Replaces what policy held. */
void policy_load(struct policy *policy, const struct msg *msg);
void policy_free(struct policy *policy);

/* Checks a destination as the guest named it. */
int policy_check(const struct policy *policy, const struct endpoint *to, struct refusal *refusal);

/* Checks an address of a destination that has passed policy_check(). */
int policy_check_address(const struct policy *policy, const struct endpoint *to,
			 const struct resolved_address *candidate, struct refusal *refusal);

/* The URL of the proxy that leads to a destination, or NULL to connect directly. */
const char *policy_proxy(const struct policy *policy, const struct endpoint *to, bool tunnel);
