/* Runs the commands of a setup in a guest that has its clone. */
#pragma once

#include "vmrun/task/client/control.h"
#include "vmrun/task/layers/step.h"
#include "vmrun/task/settings/setup.h"

/* Stops at the first that fails, whose output is then in *run. The caller ends that. */
int setup_commands_run(struct control *control, const struct setup *setup, struct step_run *run,
		       struct err *err);
