#include "bridge/git/pack_limits.h"

#include <sys/param.h>

#include "bridge/git/objects.h"
#include "common/limits/limits.h"

#define PACK_HEADER_LEN 12
#define HASH_LEN (OID_HEX_LEN / 2)
#define MORE_BIT 0x80
#define VARINT_BITS_MAX 56 /* so that no sum of two overflows */
#define INFLATE_CHUNK 65536

static int malformed(struct err *err)
{
	return err_set(err, "the pack is malformed");
}

/* Returns 1 if that was the number's last byte, 0 if more follow, or -1. */
static int varint_add(struct varint *number, uint8_t byte, unsigned bits, struct err *err)
{
	if (number->bits + bits > VARINT_BITS_MAX)
		return malformed(err);
	number->value |= (uint64_t)(byte & ((1U << bits) - 1)) << number->bits;
	number->bits += bits;
	return !(byte & MORE_BIT);
}

static bool is_delta(const struct pack_limits *limits)
{
	return limits->type == GIT_OBJECT_OFS_DELTA || limits->type == GIT_OBJECT_REF_DELTA;
}

static int count_inflated(struct pack_limits *limits, uint64_t size, struct err *err)
{
	/* A delta has its base's type, which is not known yet. objects_check() checks again. */
	bool may_be_file = is_delta(limits) && size > METADATA_SIZE_MAX;

	if (objects_check_size(may_be_file || limits->type == GIT_OBJECT_BLOB, size, err) < 0)
		return -1;
	limits->inflated_bytes += size;
	if (limits->inflated_bytes > limit_get(LIMIT_INFLATED_SIZE))
		return limit_refuse(LIMIT_INFLATED_SIZE, err);
	return 0;
}

static void expect_object(struct pack_limits *limits)
{
	limits->step = limits->objects_left > 0 ? PACK_STEP_HEADER : PACK_STEP_TRAILER;
	limits->skip = HASH_LEN;
	limits->size = limits->delta_size = (struct varint){ 0 };
}

static int take_header(struct pack_limits *limits, uint8_t byte, struct err *err)
{
	bool is_first = limits->size.bits == 0;
	int ended = varint_add(&limits->size, byte, is_first ? 4 : 7, err);

	if (is_first)
		limits->type = byte >> 4 & 7;
	if (ended <= 0)
		return ended;
	limits->objects_left--;
	limits->content_left = limits->size.value;
	limits->delta_sizes_left = is_delta(limits) ? 2 : 0;
	limits->step = limits->type == GIT_OBJECT_OFS_DELTA   ? PACK_STEP_BASE_OFFSET
		       : limits->type == GIT_OBJECT_REF_DELTA ? PACK_STEP_BASE_ID
							      : PACK_STEP_CONTENT;
	inflateReset(&limits->zlib);
	return count_inflated(limits, limits->size.value, err);
}

static int take_delta_sizes(struct pack_limits *limits, struct cursor content, struct err *err)
{
	uint8_t byte;

	while (limits->delta_sizes_left > 0 && cursor_copy(&content, &byte, 1)) {
		int ended = varint_add(&limits->delta_size, byte, 7, err);

		if (ended < 0)
			return -1;
		if (ended && --limits->delta_sizes_left == 0)
			return count_inflated(limits, limits->delta_size.value, err);
		if (ended)
			limits->delta_size = (struct varint){ 0 };
	}
	return 0;
}

/* Nothing but inflating it tells where an object ends. */
static int take_content(struct pack_limits *limits, struct cursor *bytes, struct err *err)
{
	z_stream *zlib = &limits->zlib;
	uint8_t content[INFLATE_CHUNK];
	uInt offered = MIN(bytes->left, UINT_MAX);
	int status;

	zlib->next_in = (const Bytef *)bytes->at;
	zlib->avail_in = offered;
	do {
		size_t len;

		zlib->next_out = content;
		zlib->avail_out = sizeof(content);
		status = inflate(zlib, Z_NO_FLUSH);
		len = sizeof(content) - zlib->avail_out;
		if (len > limits->content_left)
			return malformed(err);
		limits->content_left -= len;
		if (take_delta_sizes(limits, cursor_over(content, len), err) < 0)
			return -1;
	} while (status == Z_OK);
	cursor_skip(bytes, offered - zlib->avail_in);
	if (status == Z_BUF_ERROR)
		return 0;
	if (status != Z_STREAM_END || limits->content_left > 0)
		return malformed(err);
	expect_object(limits);
	return 0;
}

static int take_byte(struct pack_limits *limits, uint8_t byte, struct err *err)
{
	if (limits->step == PACK_STEP_HEADER)
		return take_header(limits, byte, err);
	if (limits->step == PACK_STEP_BASE_OFFSET ? !(byte & MORE_BIT) : --limits->skip == 0)
		limits->step =
			limits->step == PACK_STEP_TRAILER ? PACK_STEP_DONE : PACK_STEP_CONTENT;
	return 0;
}

int pack_limits_start(struct pack_limits *limits, uint64_t objects, struct err *err)
{
	*limits = (struct pack_limits){ .objects_left = objects, .packed_bytes = PACK_HEADER_LEN };
	if (objects > limit_get(LIMIT_OBJECTS))
		return limit_refuse(LIMIT_OBJECTS, err);
	expect_object(limits);
	/* Checksums are git's to verify, and take a fair part of the time. */
	if (inflateInit(&limits->zlib) != Z_OK || inflateValidate(&limits->zlib, false) != Z_OK)
		return err_set(err, "cannot set up zlib");
	return 0;
}

int pack_limits_feed(struct pack_limits *limits, struct cursor bytes, struct err *err)
{
	uint8_t byte;

	limits->packed_bytes += bytes.left;
	if (limits->packed_bytes > limit_get(LIMIT_PUSH_SIZE))
		return limit_refuse(LIMIT_PUSH_SIZE, err);
	while (bytes.left > 0 && limits->step != PACK_STEP_DONE) {
		if (limits->step == PACK_STEP_CONTENT) {
			if (take_content(limits, &bytes, err) < 0)
				return -1;
		} else if (cursor_copy(&bytes, &byte, 1) && take_byte(limits, byte, err) < 0) {
			return -1;
		}
	}
	return limits->step == PACK_STEP_DONE;
}

void pack_limits_free(struct pack_limits *limits)
{
	inflateEnd(&limits->zlib);
}
