#include "images/guest/network/flows.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A flow starts with its ends, so either serves as a key. */
static int compare_ends(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct packet_ends));
}

static void forget(struct flows *flows, struct flow *flow)
{
	tdelete(flow, &flows->by_ends, compare_ends);
	flow->ends = (struct packet_ends){ 0 };
}

struct flow *flows_add(struct flows *flows, const struct packet_ends *ends, uint32_t first_seq)
{
	struct flow *flow = flows_find(flows, ends);

	if (flow)
		forget(flows, flow);
	do {
		flow = &flows->items[flows->next];
		flows->next = (flows->next + 1) % FLOWS_MAX;
	} while (flow->connection);
	forget(flows, flow);
	*flow = (struct flow){ .ends = *ends, .first_seq = first_seq };
	if (!tsearch(flow, &flows->by_ends, compare_ends))
		abort(); /* out of memory */
	return flow;
}

struct flow *flows_find(const struct flows *flows, const struct packet_ends *ends)
{
	struct flow **node = tfind(ends, &flows->by_ends, compare_ends);

	return node ? *node : NULL;
}

struct flow *flows_at_port(struct flows *flows, uint16_t port)
{
	size_t index = (size_t)port - FLOWS_FIRST_PORT;

	return index < FLOWS_MAX && flows->items[index].ends.from.port ? &flows->items[index]
								       : NULL;
}

uint16_t flows_port(const struct flows *flows, const struct flow *flow)
{
	return FLOWS_FIRST_PORT + (flow - flows->items);
}
