/* Resolves names on threads of its own, for one event loop. It lasts as long as the process. */
#pragma once

#include <event2/event.h>

#include "bridge/egress/policy.h"

#define RESOLVER_THREADS_MAX 16
#define RESOLVER_ADDRESSES_MAX 32

struct lookup_result {
	struct resolved_address candidates[RESOLVER_ADDRESSES_MAX];
	size_t count;
	const char *failure; /* why there is no address */
};

struct lookup;

/* Threads start only as they are needed. */
int resolver_start(struct event_base *base, struct err *err);

/* done is called from the loop, unless the lookup is cancelled first. Both free the lookup. */
struct lookup *resolver_ask(const char *name,
			    void (*done)(void *context, const struct lookup_result *answer),
			    void *context);
void resolver_cancel(struct lookup *lookup);
