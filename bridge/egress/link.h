/*
 * How the supervisor talks to vmrun-egress, the guest's HTTP proxy. It exits 0 when the link
 * closes; otherwise it says why, and exits 1.
 */
#pragma once

#include "common/wire/msg.h"

#define EGRESS_PROGRAM "vmrun-egress"
#define EGRESS_LINK_FD 3

enum {
	/*
	 * Replaces the policy, and ends each open connection that the new one would refuse. It is
	 * the first message. The answer is MSG_DONE once that is so. task       for the `vmrun
	 * allow` line in a refusal rule...    "+RULE" allows and "-RULE" denies. The last that
	 * matches decides; none denies member...  "@GROUP HOST:PORT", and " PROXY_URL" if the
	 * group's tool has a proxy of its own. The host is set to use these, so they may have
	 * private addresses http_proxy, https_proxy, no_proxy  the host's, if it has them
	 */
	EGRESS_POLICY = MSG_FIRST_FREE,

	/* Carries a stream from the guest. There is no answer. */
	EGRESS_STREAM,

	/*
	 * From the worker, once for each request that it decides on. Their rate is limited:
	 * dropped, if present, counts those of its type that were left out before this one.
	 */
	EGRESS_CONNECTED, /* host, port, address */
	EGRESS_REFUSED,   /* host, port, reason; and rule, if allowing that would mend it */
};
