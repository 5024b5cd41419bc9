/* What `send` does, for `vmrun serve` too. */
#pragma once

#include "vmrun/state/project/seed.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

/* Makes a commit the base of a running task. seed has the checkout, the commit and the hiding. */
int send_base(const struct places *places, struct task *task, struct seed *seed, struct err *err);
