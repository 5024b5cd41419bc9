/* vmrun-vsock: the host's end of one VM's vsock device. protocol.h says how it is started. */
#include <signal.h>
#include <unistd.h>

#include "bridge/vsock/protocol.h"
#include "bridge/vsock/worker.h"
#include "common/limits/limits.h"
#include "common/os/rlimit.h"
#include "common/sandbox/sandbox.h"
#include "common/text/say.h"

int main(void)
{
	struct err err;
	int streams_max =
		rlimit_fit_connections(WORKER_SPARE_FDS, 1, (int)limit_get(LIMIT_STREAMS), &err);

	limits_report_to(STDOUT_FILENO);
	signal(SIGPIPE, SIG_IGN);
	if (streams_max < 0 || sandbox_enter(&(struct sandbox){ .role = &role_vsock }, &err) < 0 ||
	    worker_run(VSOCK_LISTENER_FD, VSOCK_LINK_FD, streams_max, &err) < 0)
		return say_failure(&err, 1);
	return 0;
}
