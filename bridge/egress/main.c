/* vmrun-egress: the HTTP proxy through which one guest reaches the network. See link.h. */
#include <signal.h>

#include "bridge/egress/link.h"
#include "bridge/egress/stream.h"
#include "bridge/egress/worker.h"
#include "common/os/rlimit.h"
#include "common/sandbox/sandbox.h"
#include "common/text/say.h"

int main(void)
{
	struct err err;
	int streams_max =
		rlimit_fit_connections(EGRESS_SPARE_FDS, EGRESS_FDS_PER_STREAM, STREAMS_MAX, &err);

	signal(SIGPIPE, SIG_IGN);
	if (streams_max < 0 || sandbox_enter(&(struct sandbox){ .role = &role_egress }, &err) < 0 ||
	    egress_run(EGRESS_LINK_FD, streams_max, &err) < 0)
		return say_failure(&err, 1);
	return 0;
}
