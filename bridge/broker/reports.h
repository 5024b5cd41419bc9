/* Tells the supervisor of each request, without ever waiting for it to listen. */
#pragma once

#include <event2/event.h>
#include <event2/event_struct.h>

#include "bridge/broker/request.h"
#include "bridge/broker/setup.h"

/* With this much unread, reports are dropped, and the next one says how many were. */
#define REPORTS_BACKLOG_MAX (1 << 20)
/* A longer path is cut. */
#define REPORTS_PATH_MAX 512

struct reports {
	struct event writable;
	struct buf backlog;
	uint64_t dropped;
};

void reports_init(struct reports *reports, struct event_base *base, int link);

/* Reports the upstream's status or, if error is not NULL, that instead. It must be masked. */
void reports_add_request(struct reports *reports, const struct upstream *upstream,
			 const struct request *request, int status, const char *error);

void reports_free(struct reports *reports);
