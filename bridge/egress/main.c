/*
 * vmrun-egress: the HTTP proxy through which one guest reaches the network. It trusts the
 * supervisor, which sends it a policy and the guest's connections as link.h describes.
 */
#include <signal.h>

#include "bridge/egress/link.h"
#include "bridge/egress/resolver.h"
#include "bridge/egress/stream.h"
#include "common/base/cleanup.h"
#include "common/os/rlimit.h"
#include "common/sandbox/sandbox.h"
#include "common/text/say.h"
#include "common/wire/channel.h"

/* How long the supervisor may take over the rest of a message. */
#define LINK_TIMEOUT_MS 10000

struct worker {
	struct streams streams;
	struct err *err;
};

DEFINE_AUTO(struct event, event_free)

static int take_message(struct streams *streams, int link, struct err *err)
{
	AUTO(msg_free) struct msg msg = { 0 };
	AUTO_FD int sock = -1;

	if (channel_recv_fd(link, &msg, &sock, LINK_TIMEOUT_MS, err) < 0)
		return err_wrap(err, "cannot hear the supervisor");
	if (msg.type == EGRESS_POLICY) {
		policy_load(&streams->policy, &msg);
		streams_recheck(streams);
		reports_done(&streams->reports);
		return 0;
	}
	if (msg.type != EGRESS_STREAM || !streams->policy.task)
		return err_set(err, "unexpected message of type %u on the link", msg.type);
	/* The kernel drops a descriptor that we have no room for, which ends only that stream. */
	if (sock >= 0)
		streams_add(streams, take_fd(&sock));
	return 0;
}

static void on_link_readable(int link, short what, void *context)
{
	struct worker *worker = context;

	(void)what;
	if (take_message(&worker->streams, link, worker->err) < 0)
		event_base_loopbreak(worker->streams.base);
}

static void worker_free(struct worker *worker)
{
	streams_end_all(&worker->streams);
	reports_close(&worker->streams.reports);
	policy_free(&worker->streams.policy);
}

/* Returns only with an error, whose code is EPIPE if the link has simply closed. */
static int serve(size_t streams_max, struct err *err)
{
	/* Never freed: a resolver's thread may be at work until the process ends. */
	struct event_base *base = event_base_new();
	AUTO(worker_free) struct worker worker = { { .base = base, .max = streams_max }, err };
	AUTO(event_free_ptr) struct event *readable = NULL;

	if (!base)
		return err_set(err, "cannot create an event loop");
	if (resolver_start(base, err) < 0 ||
	    reports_open(&worker.streams.reports, base, EGRESS_LINK_FD, err) < 0)
		return -1;
	readable = event_new(base, EGRESS_LINK_FD, EV_READ | EV_PERSIST, on_link_readable, &worker);
	if (!readable || event_add(readable, NULL) < 0 || event_base_dispatch(base) != 0)
		return err_set(err, "the event loop failed");
	return -1;
}

int main(void)
{
	struct err err;
	int streams_max =
		rlimit_fit_connections(EGRESS_SPARE_FDS, EGRESS_FDS_PER_STREAM, STREAMS_MAX, &err);

	signal(SIGPIPE, SIG_IGN);
	if (streams_max < 0 || sandbox_enter(&(struct sandbox){ .role = &role_egress }, &err) < 0 ||
	    (serve(streams_max, &err) < 0 && err.code != EPIPE))
		return say_failure(&err, 1);
	return 0;
}
