/* Chooses what a task runs: the user's own command, or its agent, with or without a prompt. */
#pragma once

#include "vmrun/task/agent/preset.h"

/* What the user asked to run. At most one member is set. */
struct command_choice {
	const char *const *argv;
	const char *prompt;
	const char *prompt_file;
};

/* Replaces command with the user's, or else the agent's. With neither it is empty: a shell. */
int command_choose(const struct command_choice *choice, const struct preset *preset,
		   struct strv *command, struct err *err);
