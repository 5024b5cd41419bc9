/* Takes apart the host's plan. */
#include "cloud-init/steps/steps.h"
#include "common/base/str.h"

bool plan_next_step(struct cursor *rest, struct msg *step)
{
	struct cursor ahead = *rest;
	const char *field;

	buf_truncate(&step->body, 0);
	while (cursor_string(&ahead, &field) &&
	       (step->body.len == 0 || !str_after(field, "step="))) {
		buf_append(&step->body, field, strlen(field) + 1);
		*rest = ahead;
	}
	return step->body.len > 0;
}

int step_text(const struct msg *step, const char *key, const char **out, struct err *err)
{
	*out = msg_get(step, key);
	return *out ? 0 : err_set(err, "the step has no %s", key);
}

/* The host has a library for base64, but the guest program links only libc. */
int step_content(const struct msg *step, struct buf *out, struct err *err)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	unsigned bits = 0, count = 0;

	for (const char *c = msg_get(step, "content") ?: ""; *c && *c != '='; c++) {
		const char *digit = strchr(digits, *c);

		if (!digit)
			return err_set(err, "the content is not base64");
		bits = bits << 6 | (unsigned)(digit - digits);
		count += 6;
		if (count >= 8) {
			count -= 8;
			buf_append(out, &(uint8_t){ bits >> count }, 1);
		}
	}
	return 0;
}

bool step_flag(const struct msg *step, const char *key)
{
	return msg_get_u64(step, key, 0) == 1;
}
