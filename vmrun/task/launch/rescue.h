/* Saves work from the disk of a task that is not running, and reports on saves. */
#pragma once

#include "vmrun/task/client/save.h"

/*
 * Boots a clean VM with an overlay of the task's disk as its second drive, and saves from that. The
 * disk itself does not change. The caller owns the task, through lock.
 */
int rescue_save(const struct places *places, struct task *task, int lock, struct err *err);

/* left_behind is as in the task's record, so it may be NULL. */
void rescue_say_left_behind(const char *task, const char *left_behind);

/* The error for a task whose work is on its disk alone. */
int rescue_needed(const char *task, const char *why, struct err *err);
