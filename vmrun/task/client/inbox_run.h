/* Runs vmrun-inbox for a task on another machine, which has no supervisor here to do so. */
#pragma once

#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

/*
 * Serves one push on stream, under the task's limits. Fails with the inbox's reason if it refused
 * the push or broke down. The caller holds collect_lock().
 */
int inbox_run(const struct places *places, const struct task *task, const char *service, int stream,
	      struct err *err);
