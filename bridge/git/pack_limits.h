/*
 * Holds a pack to the limits as it streams in. Each object is judged by the size that it claims,
 * before it is unpacked, and is then held to that claim. Trusts nothing, keeps nothing of the pack,
 * and does no I/O.
 */
#pragma once

#include <stdbool.h>

#define ZLIB_CONST
#include <zlib.h>

#include "common/base/cursor.h"
#include "common/base/err.h"

enum meter_step {
	METER_HEADER,
	METER_BASE_OFFSET,
	METER_BASE_ID,
	METER_CONTENT,
	METER_TRAILER,
	METER_DONE,
};

/* A number that comes seven bits at a time, the lowest first. */
struct varint {
	uint64_t value;
	unsigned bits;
};

struct meter {
	enum meter_step step;
	uint64_t objects_left;
	uint64_t packed_bytes;
	uint64_t inflated_bytes;
	size_t skip; /* what is left of a base's id or of the trailer */
	z_stream zlib;

	/* The object in hand. */
	unsigned type;
	struct varint size;
	uint64_t content_left;
	unsigned delta_sizes_left; /* a delta opens with its base's size and its result's */
	struct varint delta_size;
};

/* For what follows the header of a pack of that many objects. Call meter_free() even on failure. */
int meter_start(struct meter *meter, uint64_t objects, struct err *err);

/* Takes the next bytes. Returns 1 once the pack has ended, 0 if more are needed, or -1. */
int meter_feed(struct meter *meter, struct cursor bytes, struct err *err);

void meter_free(struct meter *meter);
