/* What a task's shares hide at this moment, and why. */
#pragma once

#include <jansson.h>

#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

#define HIDDEN_PER_SHARE_MAX 1000

/* Returns { "hidden": [{ share, path, reason, rule, why }], "complete": bool }, or NULL. */
json_t *hidden_report(const struct places *places, const struct task *task, struct err *err);
