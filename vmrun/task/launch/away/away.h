/*
 * launch_new(), launch_again() and launch_fork(), for a task on another machine.
 *
 * The task has its record here before that machine hears of it. Its command cannot start until we
 * have sent the keys, which we do only once it has a record there. So before that a failure removes
 * the record here, and afterwards only that machine's word does.
 */
#pragma once

#include "vmrun/task/launch/launch.h"

int away_launch_new(struct launch *launch, struct seed *seed, struct err *err);
int away_launch_again(struct launch *launch, struct err *err);
int away_launch_fork(struct launch *launch, struct err *err);

/* Frees the name if it is held by a launch that was cut short, and never started its command. */
int away_free_name(const struct places *places, const char *name, struct err *err);
