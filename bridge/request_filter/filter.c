#include "bridge/request_filter/filter.h"

#include <stddef.h>

#include "bridge/request_filter/json_body.h"
#include "bridge/request_filter/json_rule.h"
#include "bridge/request_filter/route.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define ADVICE "; to allow it, give the secret "

void screen_extend(struct screen *screen, const struct screen *from)
{
	strv_extend(&screen->routes, strv_array(&from->routes));
	strv_extend(&screen->rules, strv_array(&from->rules));
	strv_extend(&screen->limits, strv_array(&from->limits));
	strv_extend(&screen->data, strv_array(&from->data));
}

void screen_lift(struct screen *screen, const char *limit)
{
	AUTO(strv_free) struct strv rules = screen->rules;
	AUTO(strv_free) struct strv limits = screen->limits;

	screen->rules = screen->limits = (struct strv){ 0 };
	for (size_t i = 0; i < rules.len; i++) {
		if (str_eq(limits.items[i], limit))
			continue;
		strv_push(&screen->rules, rules.items[i]);
		strv_push(&screen->limits, limits.items[i]);
	}
}

void screen_free(struct screen *screen)
{
	strv_free(&screen->routes);
	strv_free(&screen->rules);
	strv_free(&screen->limits);
	strv_free(&screen->data);
}

static void write_list(struct msg *msg, const char *name, size_t index, const struct strv *list)
{
	AUTO_FREE char *key = xasprintf("%s.%zu", name, index);

	msg_add_list(msg, key, strv_array(list));
}

void screen_write(const struct screen *screen, size_t index, struct msg *msg)
{
	write_list(msg, "route", index, &screen->routes);
	write_list(msg, "rule", index, &screen->rules);
	write_list(msg, "limit", index, &screen->limits);
	write_list(msg, "data", index, &screen->data);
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

int screen_read(const struct msg *msg, size_t index, struct screen *out, struct err *err)
{
	if (read_list(msg, "route", index, route_check, &out->routes, err) < 0 ||
	    read_list(msg, "rule", index, field_check_rule, &out->rules, err) < 0 ||
	    read_list(msg, "limit", index, NULL, &out->limits, err) < 0 ||
	    read_list(msg, "data", index, field_check_place, &out->data, err) < 0)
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

int screen_offer_unread(const char *method, const char *target, struct err *err)
{
	return offer_route(method, target, ROUTE_UNREAD, err);
}

int screen_judge_head(const struct screen *screen, const char *method, const char *target,
		      struct err *err)
{
	bool is_listed = screen->routes.len == 0;

	for (size_t i = 0; i < screen->routes.len; i++) {
		if (!route_matches(screen->routes.items[i], method, target))
			continue;
		if (str_ends_with(screen->routes.items[i], ROUTE_UNREAD))
			return 0;
		is_listed = true;
	}
	if (is_listed)
		return screen->rules.len > 0;
	err_format(err, 0, "this method, path and query are not listed");
	return offer_route(method, target, "", err);
}

int screen_judge_body(const struct screen *screen, const char *method, const char *target,
		      struct buf *body, struct err *err)
{
	json_auto_t *root = NULL;
	const char *rule;
	int found;

	if (body->len == 0)
		return 0;
	root = body_parse(body, err);
	if (!root)
		return screen_offer_unread(method, target, err);
	found = field_find(root, &screen->rules, &screen->data);
	if (found < 0)
		return 0;
	rule = screen->rules.items[found];
	return err_set(err, "the body's '%.*s' asks for %s" ADVICE "'lift: [%s]'",
		       (int)strcspn(rule, "!="), rule, screen->limits.items[found],
		       screen->limits.items[found]);
}
