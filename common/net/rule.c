#include "common/net/rule.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/str.h"

const char *net_group_find(const char *name)
{
	static const char *const groups[] = {
		"@apt", "@cargo", "@docker", "@gems", "@github",
		"@go",  "@maven", "@nix",    "@npm",  "@pypi",
	};

	for (size_t i = 0; i < ARRAY_LEN(groups); i++)
		if (strcasecmp(name, groups[i]) == 0)
			return groups[i];
	return NULL;
}

int net_rule_parse(const char *text, bool allows, struct net_rule *out, struct err *err)
{
	const char *domain = str_after(text, "*.");

	*out = (struct net_rule){ allows, .group = net_group_find(text), .is_wildcard = domain };
	if (text[0] == '@')
		return out->group
			       ? 0
			       : err_set(err, "the groups are " NET_GROUP_NAMES ", with no port");
	return endpoint_parse(domain ?: text, &out->at, err);
}

struct net_rule_text net_rule_text(const struct net_rule *rule)
{
	struct endpoint_text host = endpoint_text(&rule->at);
	struct net_rule_text out;

	snprintf(out.text, sizeof(out.text), "%s%s", rule->is_wildcard ? "*." : "",
		 rule->group ?: host.text);
	return out;
}

bool net_rule_matches(const struct net_rule *rule, const struct endpoint *to)
{
	bool covers_port =
		rule->at.port ? rule->at.port == to->port : !rule->allows || endpoint_is_web(to);

	if (rule->group || !covers_port)
		return false;
	return rule->is_wildcard ? endpoint_is_beneath(to, rule->at.host)
				 : str_eq(to->host, rule->at.host);
}

bool net_rules_have(const struct net_rules *rules, const char *text)
{
	for (size_t i = 0; i < rules->len; i++)
		if (str_eq(net_rule_text(&rules->items[i]).text, text))
			return true;
	return false;
}

void net_rules_push(struct net_rules *rules, const struct net_rule *rule)
{
	rules->items = xreallocarray(rules->items, rules->len + 1, sizeof(*rule));
	rules->items[rules->len++] = *rule;
}

int net_rules_add(struct net_rules *rules, const char *text, bool allows, struct err *err)
{
	struct net_rule rule;

	if (net_rule_parse(text, allows, &rule, err) < 0)
		return -1;
	if (!net_rules_have(rules, net_rule_text(&rule).text))
		net_rules_push(rules, &rule);
	return 0;
}

void net_rules_free(struct net_rules *rules)
{
	free(rules->items);
	*rules = (struct net_rules){ 0 };
}

void net_rules_format(const struct net_rules *rules, struct strv *out)
{
	for (size_t i = 0; i < rules->len; i++)
		strv_push_owned(out, xasprintf("%c%s", rules->items[i].allows ? '+' : '-',
					       net_rule_text(&rules->items[i]).text));
}

bool net_rules_parse(const struct strv *texts, struct net_rules *out)
{
	for (size_t i = 0; i < texts->len; i++) {
		const char *allowed = str_after(texts->items[i], "+");
		const char *text = allowed ?: str_after(texts->items[i], "-");
		struct net_rule rule;
		struct err ignored;

		if (!text || net_rule_parse(text, allowed, &rule, &ignored) < 0) {
			net_rules_free(out);
			return false;
		}
		net_rules_push(out, &rule);
	}
	return true;
}
