/*
 * Forking: a new task on a snapshot of another task's disk. The snapshot is a backing file that
 * both then stand on, so a fork takes the same time however much the original has written.
 */
#pragma once

#include "vmrun/state/project/fork_refs.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

/* The original, at the moment of the fork. */
struct fork_point {
	char *dir;
	struct fork_refs refs;
	bool copies_disk; /* its chain can grow no longer */
	int lock;         /* the original's, if that is not running */
};

/* clang-format off */
#define FORK_POINT_INIT { .lock = -1 }
/* clang-format on */

/* Turns the original's record, in memory, into that of a fork which is yet to be stored. */
void fork_describe(struct task *task, const char *name);

/* Takes the snapshot of task->forked_from, and describes the disk in task. */
int fork_take_snapshot(const struct places *places, struct task *task, struct fork_point *out,
		       struct err *err);

/* Gives the task, which is stored by now, its disk. Then lets go of the original. */
int fork_make_disk(const struct task *task, struct fork_point *point, struct err *err);

void fork_point_free(struct fork_point *point);
