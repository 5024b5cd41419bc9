#include "bridge/egress/reports.h"

#include <sys/param.h>

#include "bridge/egress/protocol.h"

#define EVENT_COST_MS (1000 / REPORTS_EVENTS_PER_S)

void reports_init(struct reports *reports, struct event_base *base, int link)
{
	link_init(&reports->link, base, link);
	reports->connected = reports->refused = (struct report_rate){ .spent_ms = INT64_MIN };
}

static void post_event(struct reports *reports, struct msg *event, const struct endpoint *to,
		       struct report_rate *rate)
{
	int64_t now = clock_now_ms();
	int64_t spent =
		MAX(rate->spent_ms, now - REPORTS_EVENTS_BURST * EVENT_COST_MS) + EVENT_COST_MS;

	if (spent > now || reports->link.unsent.len >= REPORTS_BYTES_MAX) {
		rate->dropped++;
		return;
	}
	if (rate->dropped > 0)
		msg_add_u64(event, "dropped", rate->dropped);
	rate->dropped = 0;
	rate->spent_ms = spent;
	msg_add(event, "host", to->host);
	msg_add_u64(event, "port", to->port);
	link_post(&reports->link, event);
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
