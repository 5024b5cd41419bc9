/* Connects without blocking: resolves a name, then tries each address that the policy allows. */
#pragma once

#include "bridge/egress/resolver.h"

/* How long an address is tried, if there is another to try. */
#define DIAL_ATTEMPT_TIMEOUT_S 4

struct dial;

/* wake is called from the loop whenever dial_step() may get further. */
struct dial *dial_new(struct event_base *base, const struct endpoint *to,
		      void (*wake)(void *context), void *context);

/*
 * Returns 1 and hands over a socket and its address, 0 if it has to wait, or -1. With no policy,
 * as for a proxy of the host's, any address will do.
 */
int dial_step(struct dial *dial, const struct policy *policy, int *sock,
	      struct resolved_address *reached, struct refusal *refusal);

bool dial_is_resolving(const struct dial *dial);
void dial_free(struct dial *dial);
