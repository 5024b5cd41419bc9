/*
 * vmrun-egress: the HTTP proxy through which one guest reaches the network. It trusts the
 * supervisor, which sends it a policy and the guest's connections as protocol.h describes.
 */
#include <signal.h>

#include "bridge/egress/protocol.h"
#include "bridge/egress/resolver.h"
#include "bridge/egress/stream.h"
#include "common/os/rlimit.h"
#include "common/sandbox/sandbox.h"
#include "common/text/say.h"

static int take_message(void *context, const struct msg *msg, int *sock, struct err *err)
{
	struct streams *streams = context;

	if (msg->type == EGRESS_POLICY) {
		policy_load(&streams->policy, msg);
		streams_recheck(streams);
		link_post(&streams->reports.link, &(struct msg){ .type = MSG_DONE });
		return 0;
	}
	if (msg->type != EGRESS_STREAM || !streams->policy.task)
		return err_set(err, "unexpected message of type %u on the link", msg->type);
	/* The kernel drops a descriptor that we have no room for, which ends only that stream. */
	if (*sock >= 0)
		streams_add(streams, take_fd(sock));
	return 0;
}

/* Returns only with an error, whose code is EPIPE if the link has simply closed. */
static int serve(size_t streams_max, struct err *err)
{
	/* The loop is never freed: a resolver's thread may be at work until the process ends. */
	struct streams streams = { .base = event_base_new(), .max = streams_max };

	if (!streams.base)
		return err_set(err, "cannot create an event loop");
	if (resolver_start(streams.base, err) < 0)
		return -1;
	reports_init(&streams.reports, streams.base, EGRESS_LINK_FD);
	link_serve(&streams.reports.link, take_message, &streams, err);
	streams_end_all(&streams);
	link_free(&streams.reports.link);
	policy_free(&streams.policy);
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
