/* Gives each host name a made-up IPv4 address, and remembers it until the VM ends. No I/O. */
#pragma once

#include "common/net/address.h"
#include "common/net/name_range.h"

/* Places in the range. Those from NAMES_FIRST on are for names, but for the broadcast address. */
enum {
	NAMES_GATEWAY = 1,
	NAMES_GUEST,
	NAMES_FIRST,
};

struct names {
	struct name_range range;
	char **slots; /* the name at each place from NAMES_FIRST on, or NULL */
};

struct names names_new(struct name_range range);
void names_free(struct names *names);

/* How many names fit. */
uint32_t names_capacity(const struct names *names);

struct address names_address_at(const struct names *names, uint32_t place);

/*
 * Returns false if the name is new and the table is full. An address never passes to another name,
 * since a program that had kept it would reach the wrong host.
 */
bool names_assign(struct names *names, const char *name, struct address *out);

bool names_in_range(const struct names *names, const struct address *address);

/* The name that was given this address, or NULL. */
const char *names_find(const struct names *names, const struct address *address);
