/* Rules as users type them. Apart from rule.c, so that what only reads rules needs no uriparser. */
#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/net/rule.h"
#include "common/net/url.h"

static int refuse_url(const char *text, struct err *err)
{
	struct url url;
	bool has_host = url_parse(text, &url, err) == 0;

	err_set(err, "a rule names one host, not a URL, a path or a range");
	return has_host ? err_hint(err, "write it as: %s", endpoint_text(&url.at).text) : -1;
}

static int parse_typed(const char *text, struct net_rule *rule, struct err *err)
{
	if (strchr(text, '/'))
		return refuse_url(text, err);
	if (strchr(str_after(text, "*.") ?: text, '*') || text[0] == '.') {
		err_set(err, "a wildcard is '*.' and a domain");
		return err_hint(err,
				"name each host or domain, as in example.com or *.example.com");
	}
	if (net_rule_parse(text, true, rule, err) < 0)
		return -1;
	if (rule->is_wildcard && endpoint_is_address(&rule->at))
		return err_set(err, "an address takes no wildcard");
	if (rule->is_wildcard && !strchr(rule->at.host, '.')) {
		err_set(err, "it would match a whole top-level domain");
		return err_hint(err, "name a domain, as in *.example.%s", rule->at.host);
	}
	return 0;
}

char *rule_normalise(const char *text, struct err *err)
{
	struct net_rule rule = { 0 };

	if (parse_typed(text, &rule, err) == 0)
		return xstrdup(net_rule_text(&rule).text);
	err_wrap(err, "'%.*s' is not a destination", ENDPOINT_HOST_MAX, text);
	return NULL;
}
