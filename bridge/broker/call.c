#include "bridge/broker/call.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

struct call *call_start(struct pool *pool, const struct call_target *to, struct buf *text,
			struct event *wake, struct err *err)
{
	struct call *call = xcalloc(1, sizeof(*call));

	call->upstream = (struct upstream){
		.url = xstrdup(to->origin),
		.header = xstrdup(to->header),
		.prefix = xstrdup(""),
		.key = xstrdup(to->login),
		.proxy = xstrdup(to->proxy),
		.no_proxy = xstrdup(""),
	};
	call->response = (struct response){ .out = &call->unparsed, .mask.key = "" };
	request_init(&call->request);
	http_reset(&call->answer, HTTP_RESPONSE);
	call->answer.unchunk = true;
	if (request_feed(&call->request, text, err) == 0) {
		call->response.head_only = str_eq(call->request.http.method, "HEAD");
		call->answer.expects_no_body = call->response.head_only;
		call->transfer = transfer_start(pool, &call->upstream, &call->request,
						&call->response, wake, err);
	}
	if (call->transfer)
		return call;
	call_free(call);
	return NULL;
}

static int parse(struct call *call, struct err *err)
{
	int has_head = call->answer.has_head;

	if (call->unparsed.len == 0)
		return 0;
	if (!has_head)
		has_head = http_read_head(&call->answer, &call->unparsed, err);
	if (has_head <= 0)
		return has_head;
	return http_copy_body(&call->answer, &call->unparsed, &call->body, err);
}

int call_advance(struct call *call, struct err *err)
{
	int status;

	/* The first parse makes the room that a paused transfer waits for. */
	if (parse(call, err) < 0)
		return -1;
	status = transfer_advance(call->transfer, err);
	return status < 0 || parse(call, err) < 0 ? -1 : status;
}

void call_free(struct call *call)
{
	if (!call)
		return;
	transfer_free(call->transfer);
	upstream_free(&call->upstream);
	request_free(&call->request);
	response_free(&call->response);
	http_free(&call->answer);
	buf_free(&call->unparsed);
	buf_free(&call->body);
	free(call);
}
