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
	 * Replaces the policy, and ends each open connection that the new policy refuses. It must
	 * be the first message. The answer is MSG_DONE, once those connections have ended.
	 *
	 *   task: its name, for the `vmrun allow` line in a refusal
	 *   rule...: see net_rules_format()
	 *   member...: see members_write(); these hosts may have private addresses
	 *   http_proxy, https_proxy, no_proxy: the host's, if it has them
	 */
	EGRESS_POLICY = MSG_FIRST_FREE,

	/* Carries a stream from the guest. There is no answer. */
	EGRESS_STREAM,

	/*
	 * From the worker, once for each request that it decides on. Their rate is limited:
	 * dropped, if present, counts those of its type that were left out before this one.
	 */
	EGRESS_CONNECTED, /* host, port, address */
	EGRESS_REFUSED,   /* host, port, reason; and the rule that would let it through, if any */
};
