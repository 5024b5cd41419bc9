/*
 * Limits how fast one kind of event may fill the event log, so that a guest cannot push older
 * events out of it. A token bucket: a burst is allowed, and after it a steady rate.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EVENT_RATE_BURST_BYTES (256 << 10)
#define EVENT_RATE_BYTES_PER_S 100
/* About what an event's time and name add to its details. */
#define EVENT_RATE_EVENT_BYTES 50

/* A zeroed struct has its whole burst left. */
struct event_rate {
	int64_t full_at_ms;
};

/* Returns whether an event with this many bytes of details may be logged, and if so counts it. */
bool event_rate_allow(struct event_rate *rate, size_t details_len, int64_t now_ms);
