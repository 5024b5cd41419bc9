/* What the worker tells the supervisor. It never waits: events that do not fit are dropped. */
#pragma once

#include <event2/event.h>

#include "bridge/egress/refusal.h"
#include "common/net/address.h"

#define REPORTS_BYTES_MAX (256 << 10)

/* For connections and refusals apart, so that a flood of one does not hide the other. */
#define REPORTS_EVENTS_BURST 2000
#define REPORTS_EVENTS_PER_S 50

struct reports {
	struct buf unsent;
	struct event *writable;
	/* The moment up to which each kind has spent its allowance. */
	int64_t connected_spent_ms;
	int64_t refused_spent_ms;
	/* Since the last of its kind that was sent. */
	uint64_t connected_dropped;
	uint64_t refused_dropped;
};

int reports_open(struct reports *reports, struct event_base *base, int link, struct err *err);
void reports_close(struct reports *reports);

/* An answer, which is never dropped. */
void reports_done(struct reports *reports);
void reports_connected(struct reports *reports, const struct endpoint *to,
		       const struct address *address);
void reports_refused(struct reports *reports, const struct endpoint *to,
		     const struct refusal *refusal);
