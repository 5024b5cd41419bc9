/* The last check of `vmrun doctor`: runs a real task, apart from the user's tasks and settings. */
#pragma once

#include "common/base/err.h"

/* Uses the default image, and leaves nothing behind. accel is auto, kvm or tcg. */
int trial_task_run(const char *accel, struct err *err);
