/* What `run` and `resume` do alike for a task that has an agent. */
#pragma once

#include "vmrun/cli/args/command.h"
#include "vmrun/task/agent/preset.h"

/* clang-format off */
#define OPTION_PROMPT { "prompt", "TEXT", "Have the agent do this, unattended", 0 }
#define OPTION_PROMPT_FILE \
	{ "prompt-file", "FILE", "The same, from a file; - is standard input", 0 }
/* clang-format on */

/* Fails if the command line says in more than one way what to run. */
int agent_check_options(const struct invocation *call, struct err *err);

/* Replaces command with the one that was given, or else the agent's; with neither, it is empty. */
int agent_choose_command(const struct invocation *call, const struct preset *preset,
			 struct strv *command, struct err *err);
