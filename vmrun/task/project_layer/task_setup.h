/*
 * Setup in a task's own VM, for a task that starts with inputs which no layer may be built from.
 * Another task may have written them, so it gets the task's rules, and never those of its `allow`.
 */
#pragma once

#include "vmrun/state/project/seed.h"
#include "vmrun/state/store/task.h"
#include "vmrun/task/client/control.h"
#include "vmrun/task/settings/setup.h"

struct task_setup {
	const struct setup *setup;
	const char *commit; /* has the inputs that the task's layer saw; NULL if it has no layer */
};

/* A sentence on what keeps setup from running in the task, which the caller frees; or NULL. */
char *task_setup_obstacle(const struct setup *setup, const struct task *task);

/*
 * Runs setup if the task that was seeded starts with other inputs than its layer saw. With an
 * obstacle it only warns: a failed install would remove what the layer has.
 */
int task_setup_catch_up(const struct task_setup *wanted, const struct task *task,
			const struct seed *seed, struct control *control, struct err *err);
