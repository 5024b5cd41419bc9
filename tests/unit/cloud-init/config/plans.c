#include "tests/unit/cloud-init/config/plans.h"

#include "cloud-init/config/encoding.h"
#include "common/base/str.h"
#include "common/wire/guest.h"

static struct userdata last;

static void append_field(struct buf *out, const char *field)
{
	AUTO(buf_free) struct buf content = { 0 };

	if (str_after(field, "step=")) {
		buf_printf(out, "%s%s", out->len ? "\n" : "", str_after(field, "step="));
	} else if (str_after(field, "content=")) {
		buf_puts(&content, str_after(field, "content="));
		assert_ok(cc_decode_base64(&content, &test_err));
		buf_printf(out, " content=%s", buf_str(&content));
	} else if (!str_after(field, "title=") && !str_eq(strchr(field, '='), "=0")) {
		buf_printf(out, " %s", field);
	}
}

const char *plan_of_bytes(const void *data, size_t len)
{
	static struct buf text;
	const struct buf *body = &last.request.body;

	userdata_free(&last);
	assert_ok(userdata_parse("f", data, len, &last, &test_err));
	assert_int_equal(last.request.type, GUEST_USER_DATA);
	buf_truncate(&text, 0);
	for (size_t i = 0; i < last.upgrade.len; i++)
		buf_puts(&text, last.upgrade.items[i]);
	for (size_t i = 0; i < last.packages.len; i++)
		buf_printf(&text, "%s %s", i ? "" : "packages", last.packages.items[i]);
	for (size_t at = 0; at < body->len; at += strlen(body->data + at) + 1)
		append_field(&text, body->data + at);
	return buf_str(&text);
}

const char *plan_of(const char *text)
{
	return plan_of_bytes(text, strlen(text));
}

const char *plan_title(void)
{
	return msg_get(&last.request, "title");
}

int plan_try(const char *text)
{
	userdata_free(&last);
	return userdata_parse("f", text, strlen(text), &last, &test_err);
}
