/* Tells the user that their project has an environment which its tasks could use. */
#pragma once

#include "vmrun/state/store/task.h"

/* Names each kind of environment once for the task's project, which must exist. */
void environment_mention(const struct task *task);
