#include "common/record/record.h"

#include <nettle/base16.h>
#include <nettle/base64.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/os/file.h"

static int check_format(const char *path, const json_t *record, int format, struct err *err)
{
	json_int_t found = json_integer_value(json_object_get(record, "format"));

	if (found < 1)
		return err_set(err, "%s is damaged: it has no format version", path);
	if (found > format) {
		err_format(err, 0,
			   "%s was written by a newer vmrun (format %lld; this one reads %d)", path,
			   (long long)found, format);
		return err_hint(err, "Upgrade vmrun.");
	}
	return 0;
}

json_t *record_read(const char *path, int format, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(json_decref_ptr) json_t *record = NULL;
	json_error_t error;

	if (file_read(path, RECORD_MAX, &text, err) < 0)
		return NULL;
	record = json_loadb(buf_str(&text), text.len, 0, &error);
	if (!record) {
		err_format(err, 0, "%s is damaged: line %d: %s", path, error.line, error.text);
		return NULL;
	}
	return check_format(path, record, format, err) < 0 ? NULL : take_ptr(&record);
}

int record_write(const char *path, int format, json_t *record, struct err *err)
{
	AUTO_FREE char *json = NULL;
	AUTO(buf_free) struct buf text = { 0 };

	if (json_object_set_new(record, "format", json_integer(format)) == 0)
		json = json_dumps(record, JSON_INDENT(2));
	if (!json)
		return err_set(err, "cannot encode %s", path);
	buf_printf(&text, "%s\n", json);
	if (text.len > RECORD_MAX)
		return err_set(err, "%s would be larger than %d bytes", path, RECORD_MAX);
	return file_replace(path, text.data, text.len, err);
}

json_t *record_string(const char *text)
{
	json_t *value = text ? json_string(text) : json_null();
	AUTO_FREE char *hex = NULL;

	if (value || !text)
		return value;
	hex = xcalloc(BASE16_ENCODE_LENGTH(strlen(text)) + 1, 1);
	base16_encode_update(hex, strlen(text), (const uint8_t *)text);
	return json_pack("{ss}", "hex", hex);
}

char *record_string_value(const json_t *value)
{
	const char *hex = json_string_value(json_object_get(value, "hex"));
	AUTO_FREE char *text = NULL;
	struct base16_decode_ctx decoder;
	size_t len;

	if (json_is_string(value))
		return xstrdup(json_string_value(value));
	if (!hex)
		return NULL;
	text = xcalloc(BASE16_DECODE_LENGTH(strlen(hex)) + 1, 1);
	base16_decode_init(&decoder);
	if (!base16_decode_update(&decoder, &len, (uint8_t *)text, strlen(hex), hex) ||
	    !base16_decode_final(&decoder))
		return NULL;
	return take_ptr(&text);
}

char *record_get_string(const json_t *object, const char *key)
{
	return record_string_value(json_object_get(object, key));
}

json_t *record_strings(const struct strv *texts)
{
	json_t *array = json_array();

	for (size_t i = 0; i < texts->len; i++)
		json_array_append_new(array, record_string(texts->items[i]));
	return array;
}

void record_get_strings(const json_t *object, const char *key, struct strv *out)
{
	const json_t *array = json_object_get(object, key);

	for (size_t i = 0; i < json_array_size(array); i++) {
		char *text = record_string_value(json_array_get(array, i));

		if (text)
			strv_push_owned(out, text);
	}
}

json_t *record_bytes(const struct buf *bytes)
{
	AUTO_FREE char *text = xcalloc(BASE64_ENCODE_RAW_LENGTH(bytes->len) + 1, 1);

	base64_encode_raw(text, bytes->len, (const uint8_t *)buf_str(bytes));
	return json_string_nocheck(text);
}

bool record_get_bytes(const json_t *object, const char *key, struct buf *out)
{
	const json_t *text = json_object_get(object, key);
	size_t len = BASE64_DECODE_LENGTH(json_string_length(text));
	uint8_t *room = (uint8_t *)buf_reserve(out, len);
	struct base64_decode_ctx decoder;

	base64_decode_init(&decoder);
	if (!json_is_string(text) ||
	    !base64_decode_update(&decoder, &len, room, json_string_length(text),
				  json_string_value(text)) ||
	    !base64_decode_final(&decoder))
		return false;
	buf_commit(out, len);
	return true;
}
