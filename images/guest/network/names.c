#include "images/guest/network/names.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/str.h"

#define FNV_OFFSET 2166136261U
#define FNV_PRIME 16777619U

struct names names_new(struct name_range range)
{
	return (struct names){ range, xcalloc(range.size, sizeof(char *)) };
}

void names_free(struct names *names)
{
	for (uint32_t i = 0; i < names->range.size; i++)
		free(names->slots[i]);
	free(names->slots);
}

uint32_t names_capacity(const struct names *names)
{
	return names->range.size - NAMES_FIRST - 1;
}

struct address names_address_at(const struct names *names, uint32_t place)
{
	return address_from_ipv4(names->range.first + place);
}

static uint32_t hash_of(const char *name)
{
	uint32_t hash = FNV_OFFSET;

	for (; *name; name++)
		hash = (hash ^ (uint8_t)*name) * FNV_PRIME;
	return hash;
}

/* By hash, so that a name nearly always has the same address after a resume. */
bool names_assign(struct names *names, const char *name, struct address *out)
{
	uint32_t capacity = names_capacity(names);
	uint32_t slot = hash_of(name) % capacity;

	for (uint32_t tries = 0; tries < capacity; tries++, slot = (slot + 1) % capacity) {
		if (!names->slots[slot])
			names->slots[slot] = xstrdup(name);
		if (str_eq(names->slots[slot], name)) {
			*out = names_address_at(names, NAMES_FIRST + slot);
			return true;
		}
	}
	return false;
}

static uint32_t place_of(const struct names *names, const struct address *address)
{
	return address_to_ipv4(address) - names->range.first;
}

bool names_in_range(const struct names *names, const struct address *address)
{
	return address_is_ipv4(address) && place_of(names, address) < names->range.size;
}

const char *names_find(const struct names *names, const struct address *address)
{
	if (!names_in_range(names, address) || place_of(names, address) < NAMES_FIRST)
		return NULL;
	return names->slots[place_of(names, address) - NAMES_FIRST];
}
