#include "bridge/egress/decide.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

static const struct member *find_member(const struct members *members, const char *group,
					const struct endpoint *to)
{
	for (size_t i = 0; i < members->len; i++)
		if (members->items[i].group == group && endpoint_equal(&members->items[i].at, to))
			return &members->items[i];
	return NULL;
}

struct decision decide(const struct net_rules *rules, const struct members *members,
		       const struct endpoint *to)
{
	struct decision decision = { .verdict = DECISION_NO_RULE };

	for (size_t i = 0; i < rules->len; i++) {
		const struct net_rule *rule = &rules->items[i];
		const struct member *member = find_member(members, rule->group, to);

		if (!member && !net_rule_matches(rule, to))
			continue;
		decision.verdict = rule->allows ? DECISION_ALLOW : DECISION_DENY;
		if (member)
			decision.member = rule->allows ? member : NULL;
	}
	return decision;
}

void members_add(struct members *members, const struct member *member)
{
	if (find_member(members, member->group, &member->at))
		return;
	ARRAY_PUSH(members->items, members->len, *member);
	members->items[members->len - 1].proxy = member->proxy ? xstrdup(member->proxy) : NULL;
}

void members_free(struct members *members)
{
	for (size_t i = 0; i < members->len; i++)
		free(members->items[i].proxy);
	free(members->items);
	*members = (struct members){ 0 };
}

void members_write(const struct members *members, struct msg *msg)
{
	for (size_t i = 0; i < members->len; i++) {
		const struct member *member = &members->items[i];
		AUTO_FREE char *text =
			xasprintf("%s %s%s%s", member->group, endpoint_text(&member->at).text,
				  member->proxy ? " " : "", member->proxy ?: "");

		msg_add(msg, "member", text);
	}
}

void members_read(const struct msg *msg, struct members *out)
{
	AUTO(strv_free) struct strv texts = { 0 };

	msg_get_list(msg, "member", &texts);
	for (size_t i = 0; i < texts.len; i++) {
		char *rest = texts.items[i];
		const char *group = net_group_find(strsep(&rest, " "));
		const char *host = strsep(&rest, " ");
		struct member member = { .group = group, .proxy = rest };
		struct err ignored;

		if (group && host && endpoint_parse(host, &member.at, &ignored) == 0)
			members_add(out, &member);
	}
}
