/* The destinations that a task was refused most recently, and has not been allowed since. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define REFUSALS_MAX 32

struct refusal {
	char *host; /* the guest's text */
	uint16_t port;
	char *reason;
	char *rule; /* one that would mend it, or NULL */
};

/* Oldest first. A zeroed struct is an empty one. */
struct refusals {
	struct refusal items[REFUSALS_MAX];
	size_t len;
};

/* Adds a copy, if need be in place of the oldest. Returns false if that destination is there. */
bool refusals_add(struct refusals *list, const char *host, uint16_t port, const char *reason,
		  const char *rule);

/* Returns whether that destination was there. host may be its own. */
bool refusals_remove(struct refusals *list, const char *host, uint16_t port);

/* "HOST:PORT", which the caller frees. */
char *refusal_destination(const struct refusal *refusal);

/* A new array of objects with host, port, reason and rule; and the way back. */
json_t *refusals_json(const struct refusals *list);
void refusals_from_json(const json_t *array, struct refusals *out);

void refusals_free(struct refusals *list);
