/* Saves the work on the disk of a task that is not running, and reports what was not saved. */
#pragma once

#include "vmrun/task/client/save.h"

/*
 * Boots a clean VM with an overlay of the task's disk as its second drive, and saves from that. The
 * disk itself does not change. The caller owns the task, through lock.
 */
int rescue_save(const struct places *places, struct task *task, int lock, struct err *err);

/* Names the files that a save left out. Does nothing if left_behind is NULL. */
void rescue_say_left_behind(const char *task, const char *left_behind);

/* Sets the error for a task whose work is only on its disk. Returns -1. */
int rescue_needed(const char *task, const char *why, struct err *err);
