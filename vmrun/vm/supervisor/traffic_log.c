#include "vmrun/vm/supervisor/traffic_log.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/net/endpoint.h"
#include "common/os/clock.h"
#include "common/record/record.h"
#include "common/text/say.h"
#include "vmrun/state/store/event_rate.h"
#include "vmrun/state/store/events.h"
#include "vmrun/vm/supervisor/role.h"

#define TEXT_MAX 255
#define FLUSH_DELAY_MS 5000
#define HTTP_STATUS_MAX 999
/* How many changes to the list of refusals are written at once. More wait for the next flush. */
#define PROMPT_WRITES_MAX 8

enum kind {
	CONNECT,
	REFUSED,
	SECRET,
	KINDS,
};

static const char *const event_names[KINDS] = { "connect", "refused", "secret" };

struct traffic {
	struct event_rate rates[KINDS];
	uint64_t dropped[KINDS];
	unsigned record_changes; /* since the last flush */
	struct event *flush_timer;
};

static void flush_soon(struct traffic *traffic)
{
	if (!evtimer_pending(traffic->flush_timer, NULL))
		timer_start(traffic->flush_timer, FLUSH_DELAY_MS);
}

static void store(struct supervisor *sup)
{
	struct err err;

	if (role_store(sup, &err) < 0)
		say("%s", err.text);
}

static void note_change(struct supervisor *sup)
{
	if (++sup->traffic->record_changes <= PROMPT_WRITES_MAX)
		store(sup);
	flush_soon(sup->traffic);
}

/* Takes over details. */
static void log_event(struct supervisor *sup, enum kind kind, const struct msg *report,
		      json_t *details)
{
	struct traffic *traffic = sup->traffic;
	size_t len = json_dumpb(details, NULL, 0, JSON_ENSURE_ASCII);
	/* A worker has a limit of its own, and says how many reports it has left out. */
	uint64_t dropped = MIN(msg_get_u64(report, "dropped", 0), UINT32_MAX);

	if (event_rate_allow(&traffic->rates[kind], len, clock_now_ms())) {
		events_log(&sup->event_log, event_names[kind], details);
	} else {
		json_decref(details);
		dropped++;
	}
	traffic->dropped[kind] += dropped;
	if (dropped > 0)
		flush_soon(traffic);
}

static char *text_of(const struct msg *report, const char *key)
{
	return xstrndup(msg_get(report, key) ?: "", TEXT_MAX);
}

static uint16_t port_in(const struct msg *report, const char *key)
{
	return MIN(msg_get_u64(report, key, 0), UINT16_MAX);
}

static uint16_t port_of(const struct msg *report)
{
	return port_in(report, "port");
}

/* A new object with those of the report's fields that it has. */
static json_t *details_of(const struct msg *report, const char *const *keys)
{
	json_t *details = json_object();

	for (; *keys; keys++) {
		AUTO_FREE char *text = text_of(report, *keys);

		if (msg_get(report, *keys))
			json_object_set_new(details, *keys, record_string(text));
	}
	return details;
}

static void log_decision(struct supervisor *sup, enum kind kind, const struct msg *report)
{
	json_t *details = details_of(report, ARGV("host"));

	json_object_set_new(details, "port", json_integer(port_of(report)));
	if (msg_get(report, "guest_port"))
		json_object_set_new(details, "guest_port",
				    json_integer(port_in(report, "guest_port")));
	json_object_update_new(details, details_of(report, ARGV("address", "reason", "rule")));
	log_event(sup, kind, report, details);
}

void traffic_log_connected(struct supervisor *sup, const struct msg *report)
{
	AUTO_FREE char *host = text_of(report, "host");

	sup->task.used_network = true;
	log_decision(sup, CONNECT, report);
	if (refusals_remove(sup->blocked, host, port_of(report)))
		note_change(sup);
}

void traffic_log_refused(struct supervisor *sup, const struct msg *report)
{
	AUTO_FREE char *host = text_of(report, "host");
	AUTO_FREE char *reason = text_of(report, "reason");
	struct err ignored;
	struct endpoint remedy = { 0 };
	/* The user will paste the rule into a shell, so it must be a host and no more. */
	bool has_remedy = endpoint_parse(msg_get(report, "rule") ?: "", &remedy, &ignored) == 0;
	struct endpoint_text rule = endpoint_text(&remedy);

	log_decision(sup, REFUSED, report);
	if (*host && refusals_add(sup->blocked, host, port_of(report), reason,
				  has_remedy ? rule.text : NULL))
		note_change(sup);
}

void traffic_log_host_port(struct supervisor *sup, struct port_map map, const char *address,
			   const char *reason)
{
	AUTO(msg_free) struct msg report = { 0 };

	msg_add(&report, "host", "localhost");
	msg_add_u64(&report, "port", map.host);
	msg_add_u64(&report, "guest_port", map.guest);
	if (address) {
		msg_add(&report, "address", address);
		traffic_log_connected(sup, &report);
	} else {
		msg_add(&report, "reason", reason);
		traffic_log_refused(sup, &report);
	}
}

void traffic_log_brokered(struct supervisor *sup, const struct msg *report)
{
	json_t *details = details_of(report, ARGV("name", "method", "path", "error"));
	uint64_t status = msg_get_u64(report, "status", 0);

	if (status > 0 && status <= HTTP_STATUS_MAX)
		json_object_set_new(details, "status", json_integer((json_int_t)status));
	sup->task.used_network = true;
	log_event(sup, SECRET, report, details);
}

void traffic_log_flush(struct supervisor *sup)
{
	struct traffic *traffic = sup->traffic;

	evtimer_del(traffic->flush_timer);
	for (enum kind kind = 0; kind < KINDS; kind++) {
		if (traffic->dropped[kind] > 0)
			events_log(&sup->event_log, "dropped",
				   json_pack("{ss sI}", "kind", event_names[kind], "count",
					     (json_int_t)traffic->dropped[kind]));
		traffic->dropped[kind] = 0;
	}
	if (traffic->record_changes > PROMPT_WRITES_MAX)
		store(sup);
	traffic->record_changes = 0;
}

static void on_flush_due(evutil_socket_t fd, short what, void *context)
{
	(void)fd;
	(void)what;
	traffic_log_flush(context);
}

void traffic_log_init(struct supervisor *sup)
{
	sup->traffic = xcalloc(1, sizeof(*sup->traffic));
	sup->traffic->flush_timer = evtimer_new(sup->loop, on_flush_due, sup);
}
