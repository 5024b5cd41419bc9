#include "common/wire/msg.h"

#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/text/units.h"

void msg_add(struct msg *msg, const char *key, const char *value)
{
	buf_printf(&msg->body, "%s=%s%c", key, value, '\0');
}

void msg_add_u64(struct msg *msg, const char *key, uint64_t value)
{
	buf_printf(&msg->body, "%s=%" PRIu64 "%c", key, value, '\0');
}

void msg_add_list(struct msg *msg, const char *key, const char *const *values)
{
	for (; *values; values++)
		msg_add(msg, key, *values);
}

static const char *next_value(struct cursor *fields, const char *key)
{
	const char *field;

	while (cursor_string(fields, &field)) {
		const char *rest = str_after(field, key);

		if (rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}

const char *msg_get(const struct msg *msg, const char *key)
{
	struct cursor fields = cursor_over(msg->body.data, msg->body.len);

	return next_value(&fields, key);
}

uint64_t msg_get_u64(const struct msg *msg, const char *key, uint64_t fallback)
{
	const char *text = msg_get(msg, key);
	uint64_t value;

	return text && units_parse_u64(text, &value) ? value : fallback;
}

void msg_get_list(const struct msg *msg, const char *key, struct strv *values)
{
	struct cursor fields = cursor_over(msg->body.data, msg->body.len);
	const char *value;

	while ((value = next_value(&fields, key)))
		strv_push(values, value);
}

char *msg_dup_nth(const struct msg *msg, const char *key, size_t index)
{
	struct cursor fields = cursor_over(msg->body.data, msg->body.len);
	const char *value;

	while ((value = next_value(&fields, key)) && index > 0)
		index--;
	return xstrdup(value ?: "");
}

void msg_set_failed(struct msg *msg, const struct err *cause)
{
	msg->type = MSG_FAILED;
	buf_truncate(&msg->body, 0);
	msg_add(msg, "error", cause->text);
}

int msg_expect(const struct msg *msg, uint32_t type, struct err *err)
{
	const char *reason = msg->type == MSG_FAILED ? msg_get(msg, "error") : NULL;

	if (msg->type == type)
		return 0;
	if (reason)
		return err_set(err, "%s", reason);
	return err_set(err, "unexpected message of type %" PRIu32, msg->type);
}

void msg_encode(struct buf *out, uint32_t type, const void *body, size_t len)
{
	uint32_t header[] = { htobe32(len), htobe32(type) };

	buf_append(out, header, sizeof(header));
	buf_append(out, body, len);
}

int msg_parse_header(struct cursor *in, uint32_t *type, uint32_t *len, struct err *err)
{
	struct cursor cur = *in;

	if (!cursor_be32(&cur, len) || !cursor_be32(&cur, type))
		return 0;
	/* Checked first, or the sender would decide how much we buffer. */
	if (*len > MSG_BODY_MAX)
		return err_set(err, "a message of %" PRIu32 " bytes exceeds the limit of %d", *len,
			       MSG_BODY_MAX);
	*in = cur;
	return 1;
}

int msg_parse(struct cursor *in, struct msg *out, struct err *err)
{
	struct cursor cur = *in;
	struct cursor body;
	uint32_t type, len;
	int found = msg_parse_header(&cur, &type, &len, err);

	if (found <= 0)
		return found;
	if (!cursor_bytes(&cur, len, &body))
		return 0;
	out->type = type;
	buf_truncate(&out->body, 0);
	buf_append(&out->body, body.at, body.left);
	*in = cur;
	return 1;
}

void msg_free(struct msg *msg)
{
	buf_free(&msg->body);
}
