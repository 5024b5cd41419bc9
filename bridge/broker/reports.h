/* Reports each request to the supervisor, for the task's event log. It never blocks. */
#pragma once

#include <event2/event.h>
#include <event2/event_struct.h>

#include "bridge/broker/request.h"
#include "bridge/broker/setup.h"

/* With this much unread, reports are dropped, and the next report says how many were. */
#define REPORTS_BACKLOG_MAX (1 << 20)
/* A longer path is cut. */
#define REPORTS_PATH_MAX 512

struct reports {
	struct event writable;
	struct buf backlog;
	uint64_t dropped;
};

void reports_init(struct reports *reports, struct event_base *base, int link);

/* Reports the upstream's status or, error if it is not NULL. The key must be masked in it. */
void reports_add_request(struct reports *reports, const struct upstream *upstream,
			 const struct request *request, int status, const char *error);

void reports_free(struct reports *reports);
