/*
 * Every way in which a task that has run is removed. None deletes the last copy of any work, or a
 * message that waits, without force. A caller that passes a struct task must own that task, and its
 * VM must not be running. A task on another machine must first leave it: see task/client/leave.h.
 */
#pragma once

#include "vmrun/state/store/result.h"
#include "vmrun/state/work/work.h"

/*
 * Returns a descriptor that keeps other removals out. It is held from the check until the removal,
 * so that two tasks do not both go because each has the other's work. The functions below take it
 * themselves, except removal_purge_unchecked().
 */
int removal_lock(const char *state_dir, struct err *err);

/* Removes every trace of a task. The caller has checked its work, and holds the removal lock. */
int removal_purge_unchecked(struct task *task, struct err *err);

/*
 * Fails, saying what the user can do, if the task has the last copy of any work. The caller need
 * not own the task.
 */
int removal_check(const char *state_dir, const struct task *task, struct err *err);

/* Fails as removal_discard() would if the task's work cannot be read. */
int removal_check_readable(const char *state_dir, const struct task *task, struct err *err);

/* Without its disk, a task can never be given the messages that wait for it. */
void removal_warn_of_messages(const struct task *task);

int removal_purge(const char *state_dir, struct task *task, bool force, struct err *err);

/*
 * Removes the disk and, if the task changed nothing and holds no last copy, all the rest. If its
 * work cannot be read, the disk may have the only sound copy, and goes only with force.
 */
int removal_discard(const char *state_dir, struct task *task, bool force, struct err *err);

/*
 * The end of --rm. seen has the RESULT_ flags of what the launcher has shown. This is like a
 * discard, but the task also stays while part of its result is unseen, or for its audit log if it
 * used the network.
 */
int removal_finish(const char *state_dir, const char *name, unsigned seen, struct err *err);

/*
 * Frees a name for a new task, if it is held only by the result of a --rm that changed nothing, or
 * by a fork that was cut short. Logs that are still wanted move to another name, which the user is
 * told.
 */
int removal_free_name(const char *state_dir, const char *name, struct err *err);
