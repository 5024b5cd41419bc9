#include "images/recipe/services.h"

#include "common/base/alloc.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "images/recipe/arguments.h"
#include "images/recipe/recipe.h"

static const char *const keys[] = { "run", "ready", "timeout", NULL };

static int parse_command(const struct node *service, const char *key, char **out, struct err *err)
{
	const struct node *node = node_get(service, key);
	const char *text = "";

	if (node_text(node, &text, err) < 0)
		return -1;
	if (!text[strspn(text, " \t\n")]) {
		err_set(err, "the service has no '%s'", key);
		err_hint(err,
			 "Give it 'run', a command that starts it, and 'ready', a command that "
			 "succeeds once it can be used.");
		return node_blame(service, err);
	}
	if (strlen(text) > RECIPE_ITEM_BYTES_MAX) {
		err_set(err, "a command may have %d bytes", RECIPE_ITEM_BYTES_MAX);
		return node_blame(node, err);
	}
	*out = xstrdup(text);
	return 0;
}

static int parse_timeout(const struct node *node, uint64_t *ms, struct err *err)
{
	const char *text = SERVICE_TIMEOUT_DEFAULT;

	if (node_text(node, &text, err) < 0)
		return -1;
	if (units_parse_duration(text, ms, err) < 0)
		return node_blame(node, err);
	if (*ms == 0 || *ms > GUEST_SERVICE_TIMEOUT_MAX_MS) {
		err_set(err, "expected a time above 0, and up to %s",
			units_duration(GUEST_SERVICE_TIMEOUT_MAX_MS).text);
		return node_blame(node, err);
	}
	return 0;
}

static int parse_service(const struct node *node, struct services *out, struct err *err)
{
	AUTO(service_free) struct service service = { .name = xstrdup(node->key) };

	if (argument_check_service(service.name, err) < 0)
		return node_blame(node, err);
	if (node_check_map(node, keys, err) < 0 ||
	    parse_command(node, "run", &service.run, err) < 0 ||
	    parse_command(node, "ready", &service.ready, err) < 0 ||
	    parse_timeout(node_get(node, "timeout"), &service.timeout_ms, err) < 0)
		return -1;
	services_set(out, &service);
	return 0;
}

int recipe_services_parse(const struct node *map, struct services *out, struct err *err)
{
	if (!map || map->kind == NODE_NULL)
		return 0;
	if (map->kind != NODE_MAP) {
		err_set(err, "expected a map of services by name");
		err_hint(err, "Write 'NAME: {run: COMMAND, ready: COMMAND}'.");
		return node_blame(map, err);
	}
	if (map->len > RECIPE_SERVICES_MAX) {
		err_set(err, "a recipe may have %d services", RECIPE_SERVICES_MAX);
		return node_blame(map, err);
	}
	for (size_t i = 0; i < map->len; i++)
		if (parse_service(&map->items[i], out, err) < 0)
			return -1;
	return 0;
}
