/* The part of gc that involves other machines. Nothing goes because one is unreachable. */
#pragma once

#include "vmrun/task/gc/gc.h"

/* Finishes the tasks that are over on their machines: see leave_if_over(). */
int gc_finish_away_tasks(const struct gc *gc, struct err *err);

/* As gc_run(), for what that machine keeps for us. It removes no task that has started. */
int gc_run_on(const struct gc *gc, const char *machine, struct err *err);
