#include "vmrun/task/ssh/match.h"

#include <signal.h>

#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/task/ssh/settings.h"

/* To ssh any exit status is an answer, but it gives up if the command is killed. */
static void stop_ssh(const struct err *why)
{
	say("%s", why->text);
	raise(SIGKILL);
}

int ssh_match_run(struct err *err)
{
	AUTO(ssh_client_free) struct ssh_client client = { 0 };

	if (ssh_client_is_being_asked(&client.clears_forwards))
		return !client.clears_forwards;
	/* Other programs read ssh's settings too. They cannot connect, and need not be stopped. */
	if (ssh_client_check_parent(err) < 0)
		return -1;
	if (ssh_client_read(&client, err) < 0 ||
	    (ssh_client_setting(&client, "controlpath") && ssh_settings_check(&client, err) < 0))
		stop_ssh(err);
	return !client.clears_forwards;
}
