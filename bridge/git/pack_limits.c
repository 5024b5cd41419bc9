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

static bool is_delta(const struct meter *meter)
{
	return meter->type == GIT_OBJECT_OFS_DELTA || meter->type == GIT_OBJECT_REF_DELTA;
}

static int charge(struct meter *meter, uint64_t size, struct err *err)
{
	/* A delta's type is its base's, which only the hook can learn. It looks again. */
	bool may_be_file = is_delta(meter) && size > METADATA_SIZE_MAX;

	if (objects_check_size(may_be_file || meter->type == GIT_OBJECT_BLOB, size, err) < 0)
		return -1;
	meter->inflated_bytes += size;
	if (meter->inflated_bytes > limit_get(LIMIT_INFLATED_SIZE))
		return limit_refuse(LIMIT_INFLATED_SIZE, err);
	return 0;
}

static void expect_object(struct meter *meter)
{
	meter->step = meter->objects_left > 0 ? METER_HEADER : METER_TRAILER;
	meter->skip = HASH_LEN;
	meter->size = meter->delta_size = (struct varint){ 0 };
}

static int take_header(struct meter *meter, uint8_t byte, struct err *err)
{
	bool is_first = meter->size.bits == 0;
	int ended = varint_add(&meter->size, byte, is_first ? 4 : 7, err);

	if (is_first)
		meter->type = byte >> 4 & 7;
	if (ended <= 0)
		return ended;
	meter->objects_left--;
	meter->content_left = meter->size.value;
	meter->delta_sizes_left = is_delta(meter) ? 2 : 0;
	meter->step = meter->type == GIT_OBJECT_OFS_DELTA   ? METER_BASE_OFFSET
		      : meter->type == GIT_OBJECT_REF_DELTA ? METER_BASE_ID
							    : METER_CONTENT;
	inflateReset(&meter->zlib);
	return charge(meter, meter->size.value, err);
}

static int take_delta_sizes(struct meter *meter, struct cursor content, struct err *err)
{
	uint8_t byte;

	while (meter->delta_sizes_left > 0 && cursor_copy(&content, &byte, 1)) {
		int ended = varint_add(&meter->delta_size, byte, 7, err);

		if (ended < 0)
			return -1;
		if (ended && --meter->delta_sizes_left == 0)
			return charge(meter, meter->delta_size.value, err);
		if (ended)
			meter->delta_size = (struct varint){ 0 };
	}
	return 0;
}

/* Nothing but inflating it tells where an object ends. */
static int take_content(struct meter *meter, struct cursor *bytes, struct err *err)
{
	z_stream *zlib = &meter->zlib;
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
		if (len > meter->content_left)
			return malformed(err);
		meter->content_left -= len;
		if (take_delta_sizes(meter, cursor_over(content, len), err) < 0)
			return -1;
	} while (status == Z_OK);
	cursor_skip(bytes, offered - zlib->avail_in);
	if (status == Z_BUF_ERROR)
		return 0;
	if (status != Z_STREAM_END || meter->content_left > 0)
		return malformed(err);
	expect_object(meter);
	return 0;
}

static int take_byte(struct meter *meter, uint8_t byte, struct err *err)
{
	if (meter->step == METER_HEADER)
		return take_header(meter, byte, err);
	if (meter->step == METER_BASE_OFFSET ? !(byte & MORE_BIT) : --meter->skip == 0)
		meter->step = meter->step == METER_TRAILER ? METER_DONE : METER_CONTENT;
	return 0;
}

int meter_start(struct meter *meter, uint64_t objects, struct err *err)
{
	*meter = (struct meter){ .objects_left = objects, .packed_bytes = PACK_HEADER_LEN };
	if (objects > limit_get(LIMIT_OBJECTS))
		return limit_refuse(LIMIT_OBJECTS, err);
	expect_object(meter);
	/* Checksums are git's to verify, and take a fair part of the time. */
	if (inflateInit(&meter->zlib) != Z_OK || inflateValidate(&meter->zlib, false) != Z_OK)
		return err_set(err, "cannot set up zlib");
	return 0;
}

int meter_feed(struct meter *meter, struct cursor bytes, struct err *err)
{
	uint8_t byte;

	meter->packed_bytes += bytes.left;
	if (meter->packed_bytes > limit_get(LIMIT_PUSH_SIZE))
		return limit_refuse(LIMIT_PUSH_SIZE, err);
	while (bytes.left > 0 && meter->step != METER_DONE) {
		if (meter->step == METER_CONTENT) {
			if (take_content(meter, &bytes, err) < 0)
				return -1;
		} else if (cursor_copy(&bytes, &byte, 1) && take_byte(meter, byte, err) < 0) {
			return -1;
		}
	}
	return meter->step == METER_DONE;
}

void meter_free(struct meter *meter)
{
	inflateEnd(&meter->zlib);
}
