#include "bridge/request_filter/filter.h"

#include <stddef.h>

#include "bridge/request_filter/json_body.h"
#include "bridge/request_filter/json_rule.h"
#include "bridge/request_filter/route.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define ADVICE "; to allow it, give the secret "

void request_filter_extend(struct request_filter *filter, const struct request_filter *from)
{
	strv_extend(&filter->routes, strv_array(&from->routes));
	strv_extend(&filter->rules, strv_array(&from->rules));
	strv_extend(&filter->limits, strv_array(&from->limits));
	strv_extend(&filter->data, strv_array(&from->data));
}

void request_filter_lift(struct request_filter *filter, const char *limit)
{
	AUTO(strv_free) struct strv rules = filter->rules;
	AUTO(strv_free) struct strv limits = filter->limits;

	filter->rules = filter->limits = (struct strv){ 0 };
	for (size_t i = 0; i < rules.len; i++) {
		if (str_eq(limits.items[i], limit))
			continue;
		strv_push(&filter->rules, rules.items[i]);
		strv_push(&filter->limits, limits.items[i]);
	}
}

void request_filter_free(struct request_filter *filter)
{
	strv_free(&filter->routes);
	strv_free(&filter->rules);
	strv_free(&filter->limits);
	strv_free(&filter->data);
}

static void write_list(struct msg *msg, const char *name, size_t index, const struct strv *list)
{
	AUTO_FREE char *key = xasprintf("%s.%zu", name, index);

	msg_add_list(msg, key, strv_array(list));
}

void request_filter_write(const struct request_filter *filter, size_t index, struct msg *msg)
{
	write_list(msg, "route", index, &filter->routes);
	write_list(msg, "rule", index, &filter->rules);
	write_list(msg, "limit", index, &filter->limits);
	write_list(msg, "data", index, &filter->data);
}

static int read_list(const struct msg *msg, const char *name, size_t index,
		     int (*check)(const char *text, struct err *err), struct strv *list,
		     struct err *err)
{
	AUTO_FREE char *key = xasprintf("%s.%zu", name, index);

	msg_get_list(msg, key, list);
	for (size_t i = 0; check && i < list->len; i++)
		if (check(list->items[i], err) < 0)
			return -1;
	return 0;
}

int request_filter_read(const struct msg *msg, size_t index, struct request_filter *out,
			struct err *err)
{
	if (read_list(msg, "route", index, route_check, &out->routes, err) < 0 ||
	    read_list(msg, "rule", index, json_rule_check, &out->rules, err) < 0 ||
	    read_list(msg, "limit", index, NULL, &out->limits, err) < 0 ||
	    read_list(msg, "data", index, json_rule_check_place, &out->data, err) < 0)
		return -1;
	return out->limits.len == out->rules.len ? 0 : err_set(err, "each rule needs one limit");
}

/* The user will paste the route into the settings, so the guest must get nothing else into it. */
static int offer_route(const char *method, const char *target, const char *mark, struct err *err)
{
	const char *plain =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/:@%+=";
	size_t len = strcspn(target, "?");
	AUTO_FREE char *why = xstrdup(err->text);

	if (strspn(target, plain) < len)
		return err_set(err, "%s" ADVICE "its route under 'requests'", why);
	return err_set(err, "%s" ADVICE "'requests: [\"%s %.*s%s%s\"]'", why, method, (int)len,
		       target, target[len] ? "?**" : "", mark);
}

int request_filter_offer_unread(const char *method, const char *target, struct err *err)
{
	return offer_route(method, target, ROUTE_UNREAD, err);
}

int request_filter_check_head(const struct request_filter *filter, const char *method,
			      const char *target, struct err *err)
{
	bool is_listed = filter->routes.len == 0;

	for (size_t i = 0; i < filter->routes.len; i++) {
		if (!route_matches(filter->routes.items[i], method, target))
			continue;
		if (str_ends_with(filter->routes.items[i], ROUTE_UNREAD))
			return 0;
		is_listed = true;
	}
	if (is_listed)
		return filter->rules.len > 0;
	err_format(err, 0, "this method, path and query are not listed");
	return offer_route(method, target, "", err);
}

int request_filter_check_body(const struct request_filter *filter, const char *method,
			      const char *target, struct buf *body, struct err *err)
{
	json_auto_t *root = NULL;
	const char *rule;
	int found;

	if (body->len == 0)
		return 0;
	root = json_body_parse(body, err);
	if (!root)
		return request_filter_offer_unread(method, target, err);
	found = json_rule_find(root, &filter->rules, &filter->data);
	if (found < 0)
		return 0;
	rule = filter->rules.items[found];
	return err_set(err, "the body's '%.*s' asks for %s" ADVICE "'lift: [%s]'",
		       (int)strcspn(rule, "!="), rule, filter->limits.items[found],
		       filter->limits.items[found]);
}
