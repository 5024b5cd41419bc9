/* vmrun-inbox: serves one git connection from a guest. Trusts its arguments; see launch.h. */
#include <signal.h>

#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/vm/inbox/launch.h"
#include "vmrun/vm/inbox/merge.h"
#include "vmrun/vm/inbox/serve.h"

int main(int argc, char **argv)
{
	const struct service *service = argc == 6 ? service_find(argv[1]) : NULL;
	AUTO(project_free) struct project project = { 0 };
	struct client client;
	struct err err;

	if (!service) {
		say("this program is started by vmrun, not by hand");
		return 2;
	}
	signal(SIGPIPE, SIG_IGN);
	project_at(argv[2], argv[3], &project);
	client = (struct client){ .service = service, .project = &project, .task = argv[4] };
	if (serve(&client, argv[5], INBOX_STREAM_FD, SERVE_IDLE_TIMEOUT_MS, &err) < 0)
		return say_failure(&err, 1);
	close(INBOX_STREAM_FD);
	if (service->check_branch && merge_packs(&client, argv[5], &err) < 0)
		say("cannot merge the task's packs: %s", err.text);
	return 0;
}
