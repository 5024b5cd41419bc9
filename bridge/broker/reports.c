#include "bridge/broker/reports.h"

#include <sys/socket.h>

#include "bridge/broker/link.h"
#include "bridge/broker/mask.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"

static void on_writable(evutil_socket_t link, short what, void *context)
{
	struct audit *audit = context;
	ssize_t sent =
		send(link, audit->backlog.data, audit->backlog.len, MSG_DONTWAIT | MSG_NOSIGNAL);

	(void)what;
	/* A link that has failed ends the worker, which is reading it. */
	if (sent < 0 && errno != EAGAIN)
		return;
	buf_consume(&audit->backlog, MAX(sent, 0));
	if (audit->backlog.len > 0)
		event_add(&audit->writable, NULL);
}

void audit_init(struct audit *audit, struct event_base *base, int link)
{
	*audit = (struct audit){ 0 };
	event_assign(&audit->writable, base, link, EV_WRITE, on_writable, audit);
}

void audit_request(struct audit *audit, const struct upstream *upstream,
		   const struct request *request, int status, const char *error)
{
	AUTO(msg_free) struct msg msg = { .type = BROKER_REQUEST };
	AUTO_FREE char *path = xstrdup(buf_str(&request->http.target));

	if (audit->backlog.len >= AUDIT_BACKLOG_MAX) {
		audit->dropped++;
		return;
	}
	mask_in_place(upstream->key, path, strlen(path));
	path[MIN(strcspn(path, "?"), AUDIT_PATH_MAX)] = '\0';
	msg_add(&msg, "name", upstream->name);
	msg_add(&msg, "method", request->http.method);
	msg_add(&msg, "path", path);
	if (error)
		msg_add(&msg, "error", error);
	else
		msg_add_u64(&msg, "status", status);
	if (audit->dropped > 0)
		msg_add_u64(&msg, "dropped", audit->dropped);
	audit->dropped = 0;
	msg_encode(&audit->backlog, msg.type, msg.body.data, msg.body.len);
	event_add(&audit->writable, NULL);
}

void audit_free(struct audit *audit)
{
	event_del(&audit->writable);
	buf_free(&audit->backlog);
}
