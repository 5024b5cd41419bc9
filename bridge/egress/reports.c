#include "bridge/egress/reports.h"

#include <sys/param.h>
#include <sys/socket.h>

#include "bridge/egress/link.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"

#define EVENT_COST_MS (1000 / REPORTS_EVENTS_PER_S)

static void flush(struct reports *reports)
{
	ssize_t n = send(event_get_fd(reports->writable), reports->unsent.data, reports->unsent.len,
			 MSG_DONTWAIT | MSG_NOSIGNAL);

	if (n >= 0)
		buf_consume(&reports->unsent, n);
	else if (errno != EAGAIN)
		buf_free(&reports->unsent); /* the link has closed, as its reader will find */
	if (reports->unsent.len > 0)
		event_add(reports->writable, NULL);
}

static void on_writable(int link, short what, void *context)
{
	(void)link;
	(void)what;
	flush(context);
}

int reports_open(struct reports *reports, struct event_base *base, int link, struct err *err)
{
	*reports = (struct reports){
		.writable = event_new(base, link, EV_WRITE, on_writable, reports),
		.connected.spent_ms = INT64_MIN,
		.refused.spent_ms = INT64_MIN,
	};
	return reports->writable ? 0 : err_set(err, "cannot watch the link");
}

void reports_close(struct reports *reports)
{
	if (reports->writable)
		event_free(take_ptr(&reports->writable));
	buf_free(&reports->unsent);
}

static void post(struct reports *reports, const struct msg *msg)
{
	msg_encode(&reports->unsent, msg->type, msg->body.data, msg->body.len);
	flush(reports);
}

static void post_event(struct reports *reports, struct msg *event, const struct endpoint *to,
		       struct report_rate *rate)
{
	int64_t now = clock_now_ms();
	int64_t spent =
		MAX(rate->spent_ms, now - REPORTS_EVENTS_BURST * EVENT_COST_MS) + EVENT_COST_MS;

	if (spent > now || reports->unsent.len >= REPORTS_BYTES_MAX) {
		rate->dropped++;
		return;
	}
	if (rate->dropped > 0)
		msg_add_u64(event, "dropped", rate->dropped);
	rate->dropped = 0;
	rate->spent_ms = spent;
	msg_add(event, "host", to->host);
	msg_add_u64(event, "port", to->port);
	post(reports, event);
}

void reports_done(struct reports *reports)
{
	post(reports, &(struct msg){ .type = MSG_DONE });
}

void reports_connected(struct reports *reports, const struct endpoint *to,
		       const struct address *address)
{
	AUTO(msg_free) struct msg event = { .type = EGRESS_CONNECTED };

	msg_add(&event, "address", address_text(address).text);
	post_event(reports, &event, to, &reports->connected);
}

void reports_refused(struct reports *reports, const struct endpoint *to,
		     const struct refusal *refusal)
{
	AUTO(msg_free) struct msg event = { .type = EGRESS_REFUSED };

	msg_add(&event, "reason", refusal->why.text);
	if (refusal->rule.text[0])
		msg_add(&event, "rule", refusal->rule.text);
	post_event(reports, &event, to, &reports->refused);
}
