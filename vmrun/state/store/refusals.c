#include "vmrun/state/store/refusals.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/record/record.h"

static struct refusal *find(struct refusals *list, const char *host, uint16_t port)
{
	for (size_t i = 0; i < list->len; i++)
		if (list->items[i].port == port && str_eq(list->items[i].host, host))
			return &list->items[i];
	return NULL;
}

static void release(struct refusal *refusal)
{
	free(refusal->host);
	free(refusal->reason);
	free(refusal->rule);
}

static void drop(struct refusals *list, struct refusal *refusal)
{
	release(refusal);
	list->len--;
	memmove(refusal, refusal + 1, (list->items + list->len - refusal) * sizeof(*refusal));
}

bool refusals_add(struct refusals *list, const char *host, uint16_t port, const char *reason,
		  const char *rule)
{
	if (find(list, host, port))
		return false;
	if (list->len == REFUSALS_MAX)
		drop(list, list->items);
	list->items[list->len++] = (struct refusal){
		.host = xstrdup(host),
		.port = port,
		.reason = xstrdup(reason),
		.rule = rule ? xstrdup(rule) : NULL,
	};
	return true;
}

bool refusals_remove(struct refusals *list, const char *host, uint16_t port)
{
	struct refusal *refusal = find(list, host, port);

	if (refusal)
		drop(list, refusal);
	return refusal != NULL;
}

char *refusal_destination(const struct refusal *refusal)
{
	if (strchr(refusal->host, ':') && refusal->host[0] != '[')
		return xasprintf("[%s]:%u", refusal->host, refusal->port);
	return xasprintf("%s:%u", refusal->host, refusal->port);
}

json_t *refusals_json(const struct refusals *list)
{
	json_t *array = json_array();

	for (const struct refusal *it = list->items; it < list->items + list->len; it++)
		json_array_append_new(array, json_pack("{so si so so}", "host",
						       record_string(it->host), "port", it->port,
						       "reason", record_string(it->reason), "rule",
						       record_string(it->rule)));
	return array;
}

void refusals_from_json(const json_t *array, struct refusals *out)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		const json_t *item = json_array_get(array, i);
		AUTO_FREE char *host = record_get_string(item, "host");
		AUTO_FREE char *reason = record_get_string(item, "reason");
		AUTO_FREE char *rule = record_get_string(item, "rule");

		if (host && reason)
			refusals_add(out, host, json_integer_value(json_object_get(item, "port")),
				     reason, rule);
	}
}

void refusals_free(struct refusals *list)
{
	while (list->len > 0)
		release(&list->items[--list->len]);
}
