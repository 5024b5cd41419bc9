#include "cloud-init/config/encoding.h"

#include <ctype.h>
#include <nettle/base64.h>
#include <zlib.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"

#define GZIP_WRAPPER 16 /* added to zlib's window bits */
#define INFLATE_STEP_BYTES 65536

static void replace(struct buf *data, struct buf *with)
{
	buf_free(data);
	*data = *with;
	*with = (struct buf){ 0 };
}

int cc_decode_base64(struct buf *data, struct err *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };
	struct base64_decode_ctx context;

	base64_decode_init(&context);
	for (size_t i = 0; i < data->len; i++) {
		char c = data->data[i];
		uint8_t byte;
		int len;

		/* cloud-init skips these too, and so damages the data. */
		if (c == '-' || c == '_')
			return err_set(err, "'%c' belongs to base64 for URLs, not to base64", c);
		if (isascii(c) && !isalnum(c) && c != '+' && c != '/' && c != '=')
			continue;
		len = base64_decode_single(&context, &byte, c);
		if (len < 0)
			return err_set(err, "not valid base64 at character %zu", i + 1);
		buf_append(&bytes, &byte, len);
	}
	if (!base64_decode_final(&context))
		return err_set(err, "the base64 is cut short, or lacks its closing '='");
	replace(data, &bytes);
	return 0;
}

void cc_append_base64(struct buf *out, const struct buf *data)
{
	size_t len = BASE64_ENCODE_RAW_LENGTH(data->len);

	base64_encode_raw(buf_reserve(out, len), data->len, (const uint8_t *)buf_str(data));
	buf_commit(out, len);
}

bool cc_is_gzip(const struct buf *data)
{
	return str_after(buf_str(data), "\x1f\x8b");
}

static void stream_end(z_stream *stream)
{
	inflateEnd(stream);
}

static int inflate_member(z_stream *stream, size_t max_len, struct buf *out, struct err *err)
{
	int status = inflateReset(stream);

	while (status == Z_OK) {
		stream->next_out = (Bytef *)buf_reserve(out, INFLATE_STEP_BYTES);
		stream->avail_out = INFLATE_STEP_BYTES;
		status = inflate(stream, Z_NO_FLUSH);
		buf_commit(out, INFLATE_STEP_BYTES - stream->avail_out);
		if (out->len > max_len) {
			err_format(err, EFBIG, "it inflates to more than %zu bytes", max_len);
			return -1;
		}
	}
	if (status != Z_STREAM_END)
		return err_set(err, "not valid gzip: %s", stream->msg ?: "it is cut short");
	return 0;
}

int cc_inflate(struct buf *data, size_t max_len, struct err *err)
{
	AUTO(stream_end)
	z_stream stream = { .next_in = (Bytef *)data->data, .avail_in = data->len };
	AUTO(buf_free) struct buf bytes = { 0 };

	if (inflateInit2(&stream, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
		return err_set(err, "cannot start zlib");
	/* Members may follow one another, and zeros may pad them. */
	while (stream.avail_in > 0) {
		if (inflate_member(&stream, max_len, &bytes, err) < 0)
			return -1;
		for (; stream.avail_in > 0 && *stream.next_in == 0; stream.avail_in--)
			stream.next_in++;
	}
	replace(data, &bytes);
	return 0;
}
