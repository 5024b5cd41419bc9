/*
 * Every way in which a task that has run is removed. None takes the last copy of any work without
 * force. Where a function is given a task, its caller owns that, and no VM runs.
 */
#pragma once

#include "vmrun/state/store/result.h"
#include "vmrun/state/work/work.h"

/*
 * Returns a descriptor that keeps other removals out, from the verdict until the deed: two tasks
 * must not both go because each has the other's work. Only removal_carry_out() leaves it to its
 * caller.
 */
int removal_lock(const char *state_dir, struct err *err);

/* Removes every trace of a task whose work the caller has judged. */
int removal_carry_out(struct task *task, struct err *err);

/* Fails, with the ways on, if the task has the last copy of any work. It need not be owned. */
int removal_check(const char *state_dir, const struct task *task, struct err *err);

int removal_purge(const char *state_dir, struct task *task, bool force, struct err *err);

/*
 * Removes the disk and, if the task changed nothing and holds no last copy, all the rest. If its
 * work cannot be read, the disk may have the only sound copy, and goes only with force.
 */
int removal_discard(const char *state_dir, struct task *task, bool force, struct err *err);

/*
 * The end of --rm, for a launcher that has shown these parts of the result. It is as a discard, but
 * the task also stays for the rest of its result, or for its audit log if it used the network.
 */
int removal_finish(const char *state_dir, const char *name, unsigned seen, struct err *err);

/*
 * Frees a name for a new task, if all that holds it is the result of a --rm that changed nothing.
 * Logs that are still wanted move to another name, which the user is told.
 */
int removal_free_name(const char *state_dir, const char *name, struct err *err);
