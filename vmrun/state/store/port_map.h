/* A port of the host's loopback that a guest may connect to, and the port where it appears. */
#pragma once

#include <stdint.h>

#include "common/base/strv.h"
#include "common/text/units.h"

struct port_map {
	uint16_t guest;
	uint16_t host;
};

/* Takes "[GUESTPORT:]HOSTPORT". */
int port_map_parse(const char *text, struct port_map *out, struct err *err);

/* "GUESTPORT:HOSTPORT". Records hold lists of these. */
struct short_text port_map_text(struct port_map map);

/* The host's port for guest_port in a list, or 0. */
uint16_t port_maps_find(const struct strv *list, uint16_t guest_port);

/* Adds map to a list, in place of any other for its guest port. */
int port_maps_set(struct strv *list, struct port_map map, struct err *err);

void port_maps_remove(struct strv *list, uint16_t guest_port);
