#include "bridge/egress/refusal.h"

#include "bridge/http/message.h"
#include "common/base/cleanup.h"

int refusal_suggest(struct refusal *refusal, const struct endpoint *allow)
{
	struct endpoint rule = endpoint_of(allow->host, endpoint_is_web(allow) ? 0 : allow->port);

	refusal->rule = endpoint_text(&rule);
	return -1;
}

/* Some clients show only the reason phrase and others only the body, so each says it all. */
void refusal_render(const struct refusal *refusal, const char *task, struct buf *out)
{
	AUTO(buf_free) struct buf phrase = { 0 };
	AUTO(buf_free) struct buf body = { 0 };

	buf_printf(&phrase, "vmrun: %s", refusal->why.text);
	buf_printf(&body, "vmrun: %s\n", refusal->why.text);
	if (refusal->rule.text[0]) {
		buf_printf(&phrase, "; on the host, run: vmrun allow %s %s", task,
			   refusal->rule.text);
		buf_printf(&body, "On the host, run:\nvmrun allow %s %s\n", task,
			   refusal->rule.text);
	}
	http_write_error(out, refusal->status, buf_str(&phrase), buf_str(&body), false);
}
