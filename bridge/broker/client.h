/* The guest's connections. Each is for one upstream, and carries one request after another. */
#pragma once

#include <sys/queue.h>

#include "bridge/broker/curl_pool.h"
#include "bridge/broker/reports.h"

/* A connection beyond this is answered with a 503. */
#define CLIENTS_MAX 256

/* How much input is dropped after the last response. A close with input unread would lose it. */
#define CLIENT_LINGER_MAX (64 << 20)

/* A body that the filter reads is held whole in memory. These limit one body, and all together. */
#define CLIENT_HELD_MAX (64 << 20)
#define CLIENTS_HELD_MAX (256 << 20)

struct clients {
	struct pool *pool;
	struct reports *reports;
	LIST_HEAD(, client) list;
	size_t count;
};

/* Serves sock, and closes it in the end. The pool's loop must be edge-triggered. */
void clients_add(struct clients *clients, const struct upstream *upstream, int sock);

void clients_free(struct clients *clients);
