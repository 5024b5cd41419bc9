/*
 * Copies bytes both ways, and looks at none of them. It reads no more than it could pass on, and
 * passes on the end of each direction by itself. The caller must ignore SIGPIPE.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>

#include "common/base/buf.h"

/* The most that one direction holds in memory. An idle one holds nothing. */
#define PUMP_CHUNK 65536

enum pump_direction {
	PUMP_OUT,
	PUMP_BACK,
	PUMP_DIRECTIONS,
};

struct pump_flow {
	int from;
	int to;          /* must not block */
	struct buf held; /* read, but not yet written */
	bool ended;
};

/* It borrows its descriptors. */
struct pump {
	struct pump_flow flows[PUMP_DIRECTIONS];
};

static inline struct pump pump_between(int near, int far)
{
	return (struct pump){ { { .from = near, .to = far }, { .from = far, .to = near } } };
}

/* For a poll() loop: what each direction waits for, and then the step that the answer allows. */
void pump_watch(const struct pump *pump, struct pollfd watch[PUMP_DIRECTIONS]);
void pump_advance(struct pump *pump, const struct pollfd watch[PUMP_DIRECTIONS]);

/* Waits until there is a step to take, and takes it. */
int pump_step(struct pump *pump, struct err *err);

/* A failure only ends a direction: the two sides know best whether all was said. */
bool pump_has_ended(const struct pump *pump);

void pump_free(struct pump *pump);
