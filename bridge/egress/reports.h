/* What the worker tells the supervisor. It never blocks: beyond these limits, it drops events. */
#pragma once

#include "bridge/egress/refusal.h"
#include "bridge/loop/link.h"
#include "common/net/address.h"

#define REPORTS_BYTES_MAX (256 << 10)

/* Connections and refusals are counted apart, so that a flood of either cannot hide the other. */
#define REPORTS_EVENTS_BURST 2000
#define REPORTS_EVENTS_PER_S 50

/* A token bucket. Each event moves spent_ms on by its cost, but never beyond the present. */
struct report_rate {
	int64_t spent_ms;
	uint64_t dropped; /* since the last event that was sent */
};

struct reports {
	struct link link;
	struct report_rate connected;
	struct report_rate refused;
};

/* The caller frees reports->link. */
void reports_init(struct reports *reports, struct event_base *base, int link);

void reports_connected(struct reports *reports, const struct endpoint *to,
		       const struct address *address);
void reports_refused(struct reports *reports, const struct endpoint *to,
		     const struct refusal *refusal);
