#include "vmrun/cli/commands/commands.h"

#include "common/base/cleanup.h"

const struct command *const commands[] = {
	&run_command,      &ls_command,     &show_command,    &attach_command,
	&exec_command,     &logs_command,   &forward_command, &ssh_config_command,
	&send_command,     &allow_command,  &deny_command,    &share_command,
	&unshare_command,  &tell_command,   &wait_command,    &stop_command,
	&resume_command,   &fork_command,   &remote_command,  &fetch_command,
	&compare_command,  &review_command, &pick_command,    &rescue_command,
	&discard_command,  &trust_command,  &image_command,   &standby_command,
	&machines_command, &gc_command,     &doctor_command,  NULL,
};

int commands_call(const struct command *command, const char *const *args, struct err *err)
{
	AUTO(invocation_free) struct invocation call = { .command = command };

	if (invocation_parse(&call, args, err) < 0 || places_find(&call.places, err) < 0)
		return -1;
	return command->run(&call, err);
}
