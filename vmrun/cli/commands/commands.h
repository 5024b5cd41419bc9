/* Every subcommand. Each is in the file of its name, or in policy.c if it changes a policy. */
#pragma once

#include "vmrun/cli/args/command.h"

/* In the order of a task's life, which is how help and the manual list them. Ends with NULL. */
extern const struct command *const commands[];

/* Runs a command as if the user had typed args after its name. Returns as its run() does. */
int commands_call(const struct command *command, const char *const *args, struct err *err);

extern const struct command allow_command;
extern const struct command attach_command;
extern const struct command compare_command;
extern const struct command deny_command;
extern const struct command discard_command;
extern const struct command doctor_command;
extern const struct command exec_command;
extern const struct command fetch_command;
extern const struct command fork_command;
extern const struct command forward_command;
extern const struct command gc_command;
extern const struct command image_command;
extern const struct command logs_command;
extern const struct command ls_command;
extern const struct command machines_command;
extern const struct command pick_command;
extern const struct command remote_command;
extern const struct command rescue_command;
extern const struct command resume_command;
extern const struct command review_command;
extern const struct command run_command;
extern const struct command send_command;
extern const struct command share_command;
extern const struct command show_command;
extern const struct command ssh_config_command;
extern const struct command standby_command;
extern const struct command stop_command;
extern const struct command tell_command;
extern const struct command trust_command;
extern const struct command unshare_command;
extern const struct command wait_command;
