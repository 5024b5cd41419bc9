#include "bridge/egress/reports.h"

#include <sys/param.h>
#include <sys/socket.h>

#include "bridge/egress/link.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"

#define EVENT_COST_MS (1000 / OUTBOX_EVENTS_PER_S)

static void flush(struct outbox *outbox)
{
	ssize_t n = send(event_get_fd(outbox->writable), outbox->unsent.data, outbox->unsent.len,
			 MSG_DONTWAIT | MSG_NOSIGNAL);

	if (n >= 0)
		buf_consume(&outbox->unsent, n);
	else if (errno != EAGAIN)
		buf_free(&outbox->unsent); /* the link has closed, as its reader will find */
	if (outbox->unsent.len > 0)
		event_add(outbox->writable, NULL);
}

static void on_writable(int link, short what, void *context)
{
	(void)link;
	(void)what;
	flush(context);
}

int outbox_open(struct outbox *outbox, struct event_base *base, int link, struct err *err)
{
	*outbox = (struct outbox){
		.writable = event_new(base, link, EV_WRITE, on_writable, outbox),
		.connected_spent_ms = INT64_MIN,
		.refused_spent_ms = INT64_MIN,
	};
	return outbox->writable ? 0 : err_set(err, "cannot watch the link");
}

void outbox_close(struct outbox *outbox)
{
	if (outbox->writable)
		event_free(take_ptr(&outbox->writable));
	buf_free(&outbox->unsent);
}

static void post(struct outbox *outbox, const struct msg *msg)
{
	msg_encode(&outbox->unsent, msg->type, msg->body.data, msg->body.len);
	flush(outbox);
}

static void post_event(struct outbox *outbox, struct msg *event, const struct endpoint *to,
		       int64_t *spent_ms, uint64_t *dropped)
{
	int64_t now = clock_now_ms();
	int64_t spent = MAX(*spent_ms, now - OUTBOX_EVENTS_BURST * EVENT_COST_MS) + EVENT_COST_MS;

	if (spent > now || outbox->unsent.len >= OUTBOX_BYTES_MAX) {
		++*dropped;
		return;
	}
	if (*dropped > 0)
		msg_add_u64(event, "dropped", *dropped);
	*dropped = 0;
	*spent_ms = spent;
	msg_add(event, "host", to->host);
	msg_add_u64(event, "port", to->port);
	post(outbox, event);
}

void outbox_done(struct outbox *outbox)
{
	post(outbox, &(struct msg){ .type = MSG_DONE });
}

void outbox_connected(struct outbox *outbox, const struct endpoint *to,
		      const struct address *address)
{
	AUTO(msg_free) struct msg event = { .type = EGRESS_CONNECTED };

	msg_add(&event, "address", address_text(address).text);
	post_event(outbox, &event, to, &outbox->connected_spent_ms, &outbox->connected_dropped);
}

void outbox_refused(struct outbox *outbox, const struct endpoint *to, const struct refusal *refusal)
{
	AUTO(msg_free) struct msg event = { .type = EGRESS_REFUSED };

	msg_add(&event, "reason", refusal->why.text);
	if (refusal->rule.text[0])
		msg_add(&event, "rule", refusal->rule.text);
	post_event(outbox, &event, to, &outbox->refused_spent_ms, &outbox->refused_dropped);
}
