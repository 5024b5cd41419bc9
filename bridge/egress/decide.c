#include "bridge/egress/decide.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

static int check_group(const char *text, struct err *err)
{
	if (strcasecmp(text, "@apt") != 0 && strcasecmp(text, "@npm") != 0)
		return err_set(err, "the groups are @apt and @npm, with no port");
	return 0;
}

static int refuse_url(const char *text, struct err *err)
{
	const char *scheme_end = strstr(text, "://");
	const char *start = scheme_end ? scheme_end + strlen("://") : text;
	AUTO_FREE char *authority = xstrndup(start, strcspn(start, "/?#"));
	const char *at = strrchr(authority, '@');
	struct err ignored;
	AUTO_FREE char *meant = rule_normalise(at ? at + 1 : authority, &ignored);

	err_set(err, "a rule names one host, not a URL, a path or a range");
	return meant ? err_hint(err, "write it as: %s", meant) : -1;
}

static int parse_pattern(const char *text, struct endpoint *out, struct err *err)
{
	const char *domain = str_after(text, "*.");

	if (strchr(text, '/'))
		return refuse_url(text, err);
	if (strchr(domain ?: text, '*') || text[0] == '.') {
		err_set(err, "a wildcard is '*.' and a domain");
		return err_hint(err,
				"name each host or domain, as in example.com or *.example.com");
	}
	if (endpoint_parse(domain ?: text, out, err) < 0)
		return -1;
	if (domain && endpoint_is_address(out))
		return err_set(err, "an address takes no wildcard");
	if (domain && !strchr(out->host, '.')) {
		err_set(err, "it would match a whole top-level domain");
		return err_hint(err, "name a domain, as in *.example.%s", out->host);
	}
	return 0;
}

char *rule_normalise(const char *text, struct err *err)
{
	struct endpoint pattern;

	if ((text[0] == '@' ? check_group(text, err) : parse_pattern(text, &pattern, err)) < 0) {
		err_wrap(err, "'%.*s' is not a destination", ENDPOINT_HOST_MAX, text);
		return NULL;
	}
	if (text[0] == '@')
		return xstrdup(strcasecmp(text, "@apt") == 0 ? "@apt" : "@npm");
	return xasprintf("%s%s", text[0] == '*' ? "*." : "", endpoint_text(&pattern).text);
}

static bool pattern_matches(const char *text, bool allows, const struct endpoint *to)
{
	const char *domain = str_after(text, "*.");
	struct endpoint pattern;
	struct err ignored;

	if (endpoint_parse(domain ?: text, &pattern, &ignored) < 0)
		return false;
	if (pattern.port ? pattern.port != to->port : allows && !endpoint_is_web(to))
		return false;
	return domain ? endpoint_is_beneath(to, pattern.host) : str_eq(to->host, pattern.host);
}

static const char *find_member(const struct strv *members, const char *group,
			       const struct endpoint *to)
{
	for (size_t i = 0; i < members->len; i++) {
		const char *rest = str_after(members->items[i], group);

		if (!rest || *rest != ' ')
			continue;

		AUTO_FREE char *place = xstrndup(rest + 1, strcspn(rest + 1, " "));

		if (pattern_matches(place, true, to))
			return members->items[i];
	}
	return NULL;
}

struct ruling rules_judge(const struct strv *rules, const struct strv *members,
			  const struct endpoint *to)
{
	struct ruling ruling = { .verdict = RULING_NONE };

	for (size_t i = 0; i < rules->len; i++) {
		bool allows = rules->items[i][0] == '+';
		const char *rule = rules->items[i] + (rules->items[i][0] != '\0');
		const char *member = rule[0] == '@' ? find_member(members, rule, to) : NULL;

		if (!member && !pattern_matches(rule, allows, to))
			continue;
		ruling.verdict = allows ? RULING_ALLOW : RULING_DENY;
		if (member)
			ruling.member = allows ? member : NULL;
	}
	return ruling;
}

bool rules_allow(const struct strv *rules, const struct strv *members, const char *host,
		 uint16_t port)
{
	struct endpoint given = endpoint_of(host, port);
	struct endpoint to;
	struct err ignored;

	if (strlen(host) > ENDPOINT_HOST_MAX ||
	    endpoint_parse(host[0] == '[' ? host : endpoint_text(&given).text, &to, &ignored) < 0)
		return false;
	to.port = port;
	return rules_judge(rules, members, &to).verdict == RULING_ALLOW;
}

const char *rule_member_proxy(const char *member)
{
	const char *place = strchr(member, ' ');
	const char *proxy = place ? strchr(place + 1, ' ') : NULL;

	return proxy ? proxy + 1 : NULL;
}
