/* Commands that have subcommands, called actions, as in `vmrun image build`. */
#pragma once

#include "vmrun/cli/args/command.h"

/* The run() of a command that has actions. An action finds its own name as the first operand. */
int action_run(const struct invocation *call, struct err *err);
