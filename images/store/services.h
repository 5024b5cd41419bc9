/* An image's services: programs that start at each boot, and are ready before any command runs. */
#pragma once

#include <stdint.h>

#include "common/record/record.h"

struct service {
	char *name;
	char *run;           /* for sh: starts it, and may stay in the foreground */
	char *ready;         /* for sh: succeeds once it is ready */
	uint64_t timeout_ms; /* from the start until then */
};

/* In the order in which they start. A zeroed struct is empty. */
struct services {
	struct service *items;
	size_t len;
};

/* Adds a copy of service, in the place of any that has its name. */
void services_set(struct services *services, const struct service *service);
void services_set_all(struct services *services, const struct services *more);

/* As an image's record holds them. The caller releases the result. */
json_t *services_to_json(const struct services *services);
/* Returns whether the list was sound. NULL is an empty one. */
bool services_from_json(const json_t *list, struct services *out);

void service_free(struct service *service);
void services_free(struct services *services);
