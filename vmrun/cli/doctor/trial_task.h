/* The last of the checks: a real task, which the user's own tasks and settings play no part in. */
#pragma once

#include "common/base/err.h"

/* Runs it on the default image, and leaves nothing. accel is auto, kvm or tcg. */
int trial_task_run(const char *accel, struct err *err);
