/*
 * Checks a pushed pack against the limits as it streams in. The size that an object claims is
 * checked before it is inflated, and its content must then have that size. Trusts nothing, keeps
 * nothing of the pack, and does no I/O.
 */
#pragma once

#include <stdbool.h>

#define ZLIB_CONST
#include <zlib.h>

#include "common/base/cursor.h"
#include "common/base/err.h"

enum pack_step {
	PACK_STEP_HEADER,
	PACK_STEP_BASE_OFFSET,
	PACK_STEP_BASE_ID,
	PACK_STEP_CONTENT,
	PACK_STEP_TRAILER,
	PACK_STEP_DONE,
};

/* A number that comes seven bits at a time, the lowest first. */
struct varint {
	uint64_t value;
	unsigned bits;
};

struct pack_limits {
	enum pack_step step;
	uint64_t objects_left;
	uint64_t packed_bytes;
	uint64_t inflated_bytes;
	size_t skip; /* what is left of a base's id or of the trailer */
	z_stream zlib;

	/* The object being read. */
	unsigned type;
	struct varint size;
	uint64_t content_left;
	unsigned delta_sizes_left; /* a delta opens with its base's size and its result's */
	struct varint delta_size;
};

/* Starts just after the pack's header. Call pack_limits_free() even on failure. */
int pack_limits_start(struct pack_limits *limits, uint64_t objects, struct err *err);

/* Takes the next bytes. Returns 1 once the pack has ended, 0 if more are needed, or -1. */
int pack_limits_feed(struct pack_limits *limits, struct cursor bytes, struct err *err);

void pack_limits_free(struct pack_limits *limits);
