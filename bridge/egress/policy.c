#include "bridge/egress/policy.h"

#include <llhttp.h>

#include "bridge/egress/host_proxy.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"

void policy_load(struct policy *policy, const struct msg *msg)
{
	AUTO(strv_free) struct strv rules = { 0 };

	policy_free(policy);
	policy->task = xstrdup(msg_get(msg, "task") ?: "TASK");
	msg_get_list(msg, "rule", &rules);
	net_rules_parse(&rules, &policy->rules);
	members_read(msg, &policy->members);
	policy->http_proxy = xstrdup(msg_get(msg, "http_proxy") ?: "");
	policy->https_proxy = xstrdup(msg_get(msg, "https_proxy") ?: "");
	policy->no_proxy = xstrdup(msg_get(msg, "no_proxy") ?: "");
}

void policy_free(struct policy *policy)
{
	free(policy->task);
	net_rules_free(&policy->rules);
	members_free(&policy->members);
	free(policy->http_proxy);
	free(policy->https_proxy);
	free(policy->no_proxy);
	*policy = (struct policy){ 0 };
}

static struct decision decide_on(const struct policy *policy, const struct endpoint *to)
{
	return decide(&policy->rules, &policy->members, to);
}

/* No wildcard matches an address, so an address passes only by a rule that names it. */
int policy_check(const struct policy *policy, const struct endpoint *to, struct refusal *refusal)
{
	if (decide_on(policy, to).verdict == DECISION_ALLOW)
		return 0;
	refusal_set(refusal, HTTP_STATUS_FORBIDDEN, "%s is not allowed", endpoint_text(to).text);
	return refusal_suggest(refusal, to);
}

static bool is_proxy(const char *url, const struct endpoint *to)
{
	AUTO(host_proxy_free) struct host_proxy proxy = { 0 };
	struct err ignored;

	return host_proxy_parse(url, &proxy, &ignored) == 0 && endpoint_equal(&proxy.at, to);
}

int policy_check_address(const struct policy *policy, const struct endpoint *to,
			 const struct resolved_address *candidate, struct refusal *refusal)
{
	struct endpoint itself = endpoint_of(address_text(&candidate->address).text, to->port);
	struct decision decision = decide_on(policy, &itself);

	if (decision.verdict == DECISION_ALLOW ||
	    (decision.verdict == DECISION_NO_RULE && !candidate->restriction))
		return 0;
	/* The host is set to use its own mirrors and proxies, so they may be private. */
	if (decision.verdict == DECISION_NO_RULE &&
	    (decide_on(policy, to).member || is_proxy(policy->http_proxy, to) ||
	     is_proxy(policy->https_proxy, to)))
		return 0;
	refusal_set(refusal, HTTP_STATUS_FORBIDDEN, "%s resolves to %s, %s", to->host, itself.host,
		    candidate->restriction ?: "a denied address");
	return refusal_suggest(refusal, &itself);
}

/* A proxy would take loopback to mean its own machine, and we could not check the address. */
static bool is_loopback(const struct endpoint *to)
{
	return host_proxy_is_bypassed("localhost,127.0.0.0/8,::1", to);
}

const char *policy_proxy(const struct policy *policy, const struct endpoint *to, bool tunnel)
{
	const struct member *member = decide_on(policy, to).member;
	const char *url =
		tunnel && to->port != PORT_HTTP ? policy->https_proxy : policy->http_proxy;

	if (member && member->proxy)
		return member->proxy;
	return !url[0] || is_loopback(to) || host_proxy_is_bypassed(policy->no_proxy, to) ? NULL
											  : url;
}
