#include "bridge/broker/reports.h"

#include <sys/socket.h>

#include "bridge/broker/link.h"
#include "bridge/broker/mask.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"

static void on_writable(evutil_socket_t link, short what, void *context)
{
	struct reports *reports = context;
	ssize_t sent = send(link, reports->backlog.data, reports->backlog.len,
			    MSG_DONTWAIT | MSG_NOSIGNAL);

	(void)what;
	/* A link that has failed ends the worker, which is reading it. */
	if (sent < 0 && errno != EAGAIN)
		return;
	buf_consume(&reports->backlog, MAX(sent, 0));
	if (reports->backlog.len > 0)
		event_add(&reports->writable, NULL);
}

void reports_init(struct reports *reports, struct event_base *base, int link)
{
	*reports = (struct reports){ 0 };
	event_assign(&reports->writable, base, link, EV_WRITE, on_writable, reports);
}

void reports_add_request(struct reports *reports, const struct upstream *upstream,
			 const struct request *request, int status, const char *error)
{
	AUTO(msg_free) struct msg msg = { .type = BROKER_REQUEST };
	AUTO_FREE char *path = xstrdup(buf_str(&request->http.target));

	if (reports->backlog.len >= REPORTS_BACKLOG_MAX) {
		reports->dropped++;
		return;
	}
	mask_in_place(upstream->key, path, strlen(path));
	path[MIN(strcspn(path, "?"), REPORTS_PATH_MAX)] = '\0';
	msg_add(&msg, "name", upstream->name);
	msg_add(&msg, "method", request->http.method);
	msg_add(&msg, "path", path);
	if (error)
		msg_add(&msg, "error", error);
	else
		msg_add_u64(&msg, "status", status);
	if (reports->dropped > 0)
		msg_add_u64(&msg, "dropped", reports->dropped);
	reports->dropped = 0;
	msg_encode(&reports->backlog, msg.type, msg.body.data, msg.body.len);
	event_add(&reports->writable, NULL);
}

void reports_free(struct reports *reports)
{
	event_del(&reports->writable);
	buf_free(&reports->backlog);
}
