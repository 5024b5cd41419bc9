#include "vmrun/vm/supervisor/connection_rate.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/wire/guest.h"
#include "common/wire/pktline.h"
#include "vmrun/state/store/events.h"
#include "vmrun/vm/supervisor/role.h"

#define EVENT_INTERVAL_MS 60000
#define SECOND_US INT64_C(1000000)
#define REPORTS_AT_ONCE 4096

struct counter {
	uint64_t refused;
	int64_t next_event_ms;
};

struct connection_rate {
	int report_fd;
	struct counter limits[LIMIT_COUNT];
	struct counter git_queue;
	/*
	 * Two token buckets, as the time when each is full again. No other flood can block saves.
	 */
	int64_t saves_full_at_us;
	int64_t others_full_at_us;
};

static void log_refusal(struct supervisor *sup, struct counter *counter, const char *name,
			const struct err *why)
{
	int64_t now_ms = clock_now_ms();

	counter->refused++;
	if (now_ms < counter->next_event_ms)
		return;
	counter->next_event_ms = now_ms + EVENT_INTERVAL_MS;
	events_log(&sup->event_log, "limit",
		   json_pack("{ss ss sI}", "limit", name, "reason", why->text, "refused",
			     (json_int_t)counter->refused));
}

static void log_limit(struct supervisor *sup, enum limit limit, struct err *why)
{
	limit_describe(limit, why);
	log_refusal(sup, &sup->connection_rate->limits[limit], limit_kinds[limit].name, why);
}

static void on_reports(evutil_socket_t fd, short what, void *context)
{
	uint8_t numbers[REPORTS_AT_ONCE];
	ssize_t count = read(fd, numbers, sizeof(numbers));
	struct err why;

	(void)what;
	for (ssize_t i = 0; i < count; i++)
		if (numbers[i] < LIMIT_COUNT)
			log_limit(context, numbers[i], &why);
}

int connection_rate_init(struct supervisor *sup, struct err *err)
{
	int ends[2];

	limits_adopt(&sup->vm.spec.limits);
	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return err_sys(err, "cannot create a pipe");
	sup->connection_rate = xcalloc(1, sizeof(*sup->connection_rate));
	sup->connection_rate->report_fd = ends[1];
	event_add(event_new(sup->loop, ends[0], EV_READ | EV_PERSIST, on_reports, sup), NULL);
	return 0;
}

int connection_rate_report_fd(const struct supervisor *sup)
{
	return sup->connection_rate->report_fd;
}

void connection_rate_log_git_queue(struct supervisor *sup, const struct err *why)
{
	log_refusal(sup, &sup->connection_rate->git_queue, "git-connections", why);
}

void connection_rate_refuse_git(int stream, const struct err *why)
{
	AUTO_FREE char *text = xasprintf("ERR vmrun: %s", why->text);
	AUTO(buf_free) struct buf packet = { 0 };

	pktline_append(&packet, text);
	send(stream, packet.data, packet.len, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void refuse_http(int stream, const struct err *why)
{
	AUTO_FREE char *body = xasprintf("vmrun: %s\n", why->text);
	AUTO_FREE char *answer = xasprintf("HTTP/1.1 429 Too Many Requests\r\n"
					   "Retry-After: 1\r\nConnection: close\r\n"
					   "Content-Type: text/plain\r\n"
					   "Content-Length: %zu\r\n\r\n%s",
					   strlen(body), body);

	send(stream, answer, strlen(answer), MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* Takes a token from a bucket that holds a second's worth. Returns false if it is empty. */
static bool take_token(int64_t *full_at_us)
{
	int64_t now_us = clock_now_ms() * 1000;
	int64_t then_us =
		MAX(*full_at_us, now_us) + SECOND_US / (int64_t)limit_get(LIMIT_REQUEST_RATE);

	if (then_us - now_us > SECOND_US)
		return false;
	*full_at_us = then_us;
	return true;
}

bool connection_rate_admit(struct supervisor *sup, uint64_t port, int stream)
{
	struct connection_rate *rate = sup->connection_rate;
	bool is_save = port == HOST_PORT_GIT_SAVE;
	struct err why;

	/* The last save must not be refused because of earlier traffic. */
	if (is_save && (sup->phase == PHASE_ENDING || sup->role->unlimited_saves))
		return true;
	if (take_token(is_save ? &rate->saves_full_at_us : &rate->others_full_at_us))
		return true;
	log_limit(sup, LIMIT_REQUEST_RATE, &why);
	/* A host port may carry any protocol, so all that we can do is close the stream. */
	if (port >= HOST_PORT_LOOPBACK)
		return false;
	if (port >= HOST_PORT_PROXY)
		refuse_http(stream, &why);
	else
		connection_rate_refuse_git(stream, &why);
	return false;
}
