/* Runs libcurl's transfers on a libevent loop, and keeps their connections for reuse. */
#pragma once

#include <curl/curl.h>
#include <event2/event.h>
#include <stdbool.h>

#include "common/base/err.h"

#define POOL_IDLE_CONNECTIONS_MAX 16L

struct pool {
	struct event_base *base;
	CURLM *multi;
	struct event *timer;
};

/* What a transfer's CURLOPT_PRIVATE points to. */
struct pool_waiter {
	bool done;
	CURLcode result;
	struct event *wake; /* made active once it is done */
};

/* The pool must not move afterwards. */
int pool_open(struct pool *pool, struct event_base *base, struct err *err);

/* Every transfer must have been removed. */
void pool_close(struct pool *pool);
