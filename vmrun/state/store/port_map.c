#include "vmrun/state/store/port_map.h"

#include <stdio.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/wire/guest.h"

static bool parse_port(const char *text, uint16_t *port)
{
	uint64_t number;

	if (!units_parse_u64(text, &number) || number == 0 || number > UINT16_MAX)
		return false;
	*port = number;
	return true;
}

static bool is_vmruns_own(uint16_t guest_port)
{
	return guest_port == GUEST_PROXY_PORT || guest_port == GUEST_NPM_PROXY_PORT ||
	       (guest_port >= GUEST_SECRET_PORT &&
		guest_port < GUEST_SECRET_PORT + GUEST_SECRETS_MAX);
}

int port_map_parse(const char *text, struct port_map *out, struct err *err)
{
	const char *colon = strchr(text, ':');
	AUTO_FREE char *first = xstrndup(text, strcspn(text, ":"));

	if (!parse_port(first, &out->guest) || !parse_port(colon ? colon + 1 : text, &out->host)) {
		err_format(err, 0, "'%s' is not HOSTPORT or GUESTPORT:HOSTPORT", text);
		return err_hint(err, "Give numbers from 1 to %d, and no address.", UINT16_MAX);
	}
	if (!is_vmruns_own(out->guest))
		return 0;
	err_format(err, 0, "vmrun itself uses port %u in the guest", out->guest);
	return err_hint(err, "Name another, as in 1%u:%u", out->guest, out->host);
}

struct short_text port_map_text(struct port_map map)
{
	struct short_text out;

	snprintf(out.text, sizeof(out.text), "%u:%u", map.guest, map.host);
	return out;
}

/* Returns the index of guest_port's item, or list->len. */
static size_t find(const struct strv *list, uint16_t guest_port, struct port_map *out)
{
	struct err ignored;
	size_t i = 0;

	while (i < list->len &&
	       (port_map_parse(list->items[i], out, &ignored) < 0 || out->guest != guest_port))
		i++;
	return i;
}

uint16_t port_maps_find(const struct strv *list, uint16_t guest_port)
{
	struct port_map map = { 0 };

	return find(list, guest_port, &map) < list->len ? map.host : 0;
}

int port_maps_set(struct strv *list, struct port_map map, struct err *err)
{
	port_maps_remove(list, map.guest);
	if (list->len >= GUEST_HOST_PORTS_MAX)
		return err_set(err, "a task can have at most %d host ports", GUEST_HOST_PORTS_MAX);
	strv_push(list, port_map_text(map).text);
	return 0;
}

void port_maps_remove(struct strv *list, uint16_t guest_port)
{
	struct port_map map;
	size_t i = find(list, guest_port, &map);

	if (i == list->len)
		return;
	free(list->items[i]);
	/* The final NULL moves too. */
	memmove(&list->items[i], &list->items[i + 1], (list->len-- - i) * sizeof(*list->items));
}
