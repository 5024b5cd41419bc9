/* The guest's connections. Each is for one secret or for mirrors, and carries one request after
 * another. */
#pragma once

#include <sys/queue.h>

#include "bridge/broker/curl_pool.h"
#include "bridge/broker/front.h"
#include "bridge/broker/mirror.h"
#include "bridge/broker/setup.h"
#include "bridge/loop/link.h"

/* A connection beyond this is answered with a 503. */
#define CLIENTS_MAX 256

/* How much input is dropped after the last response. A close with input unread would lose it. */
#define CLIENT_LINGER_MAX (64 << 20)

/* A body that the filter reads is held whole in memory. These limit one body, and all together. */
#define CLIENT_HELD_MAX (64 << 20)
#define CLIENTS_HELD_MAX (256 << 20)

/* With this much unread, reports are dropped, and the next report says how many were. */
#define REPORTS_BACKLOG_MAX (1 << 20)

/* A longer path is cut in a report. */
#define REPORTS_PATH_MAX 512

struct clients {
	struct pool *pool;
	struct mirrors mirrors;
	struct front_certificates certificates;
	struct link link; /* each request is reported on it, for the task's event log */
	uint64_t reports_dropped;
	LIST_HEAD(, client) list;
	size_t count;
};

/*
 * Serves sock, and closes it in the end. With no upstream, it is for the mirrors. The pool's loop
 * must be edge-triggered.
 */
void clients_add(struct clients *clients, const struct upstream *upstream, int sock);

/* Ends every download from a mirror that is in group, which may be NULL, or is now denied. */
void clients_end_downloads(struct clients *clients, const char *group);

void clients_free(struct clients *clients);
