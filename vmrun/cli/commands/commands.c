#include "vmrun/cli/commands/commands.h"

const struct command *const commands[] = {
	&run_command,     &ls_command,       &show_command,    &attach_command, &exec_command,
	&logs_command,    &forward_command,  &send_command,    &allow_command,  &deny_command,
	&share_command,   &unshare_command,  &tell_command,    &wait_command,   &stop_command,
	&resume_command,  &fork_command,     &remote_command,  &fetch_command,  &review_command,
	&pick_command,    &rescue_command,   &discard_command, &trust_command,  &image_command,
	&standby_command, &machines_command, &gc_command,      &doctor_command, NULL,
};
