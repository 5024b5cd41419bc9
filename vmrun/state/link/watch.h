/*
 * Hangs up on a machine that goes silent, or sends too slowly, in the middle of a request.
 *
 * ssh takes half a minute to notice a dead network, and never notices a machine that stalls. So a
 * watched connection passes through a process here, which also hears a pulse that the other machine
 * sends on its standard error, apart from the answer. The caller sees only a connection that ends.
 */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "common/wire/msg.h"

#define WATCH_PULSE_MS 1000
#define WATCH_SILENCE_MS 8000
/* Each that many bytes of the answer earn the machine a second more. */
#define WATCH_BYTES_PER_S 8192
/* The patience for work that takes as long as it takes. */
#define WATCH_ANY_PACE INT_MAX

/* Has the request watched, and gives the machine patience_ms for all of it, plus what it earns. */
void watch_request(struct msg *request, int patience_ms);

bool watch_is_wanted(const struct msg *request);

/* Here: replaces *link, which has been greeted. errors is the machine's standard error. */
pid_t watch_start(const char *machine, const struct msg *request, int *link, int errors,
		  struct err *err);

/* There: sends the pulse until this process ends. */
int watch_start_pulse(struct err *err);
