/* `rescue --tar`: the home folder on a task's disk, as an archive that is fit to unpack. */
#pragma once

#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

/* The caller owns the task. After a failure, out may hold part of an archive. */
int rescue_tar(const struct places *places, struct task *task, int out, struct err *err);
