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
	char *rule; /* a network rule that would allow it, or NULL */
};

/* Oldest first. A zeroed struct is an empty list. */
struct refusals {
	struct refusal items[REFUSALS_MAX];
	size_t len;
};

/* Adds a copy; a full list drops its oldest. Returns false if host:port is listed already. */
bool refusals_add(struct refusals *list, const char *host, uint16_t port, const char *reason,
		  const char *rule);

/* Returns whether host:port was listed. host may point into the list. */
bool refusals_remove(struct refusals *list, const char *host, uint16_t port);

/* "HOST:PORT", which the caller frees. */
char *refusal_destination(const struct refusal *refusal);

/* To and from a JSON array of objects with host, port, reason and rule. */
json_t *refusals_json(const struct refusals *list);
void refusals_from_json(const json_t *array, struct refusals *out);

void refusals_free(struct refusals *list);
