/* vmrun-egress: the HTTP proxy through which one guest reaches the network. See link.h. */
#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "bridge/egress/link.h"
#include "bridge/egress/stream.h"
#include "bridge/egress/worker.h"
#include "bridge/sandbox/sandbox.h"
#include "common/text/say.h"

/* Raises the limit on descriptors as far as it goes, and returns how many streams fit in it. */
static int fit_streams(struct err *err)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return err_sys(err, "cannot read the limit on open files");
	limit.rlim_cur = limit.rlim_max;
	if (setrlimit(RLIMIT_NOFILE, &limit) < 0)
		return err_sys(err, "cannot raise the limit on open files");
	if (limit.rlim_cur < EGRESS_SPARE_FDS + EGRESS_FDS_PER_STREAM) {
		err_set(err, "a limit of %d open files leaves none for connections",
			(int)limit.rlim_cur);
		return err_hint(err, "raise it with 'ulimit -n'");
	}
	return MIN((limit.rlim_cur - EGRESS_SPARE_FDS) / EGRESS_FDS_PER_STREAM, STREAMS_MAX);
}

int main(void)
{
	struct err err;
	int streams_max = fit_streams(&err);

	signal(SIGPIPE, SIG_IGN);
	if (streams_max < 0 || sandbox_enter(&(struct sandbox){ .network = true }, &err) < 0 ||
	    egress_run(EGRESS_LINK_FD, streams_max, &err) < 0)
		return say_failure(&err, 1);
	return 0;
}
