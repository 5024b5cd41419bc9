/* Saves that the user asks for: of a running task, and from the disk of one that is not. */
#pragma once

#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

#define SAVING_PATIENCE_MS 10000 /* how long a command waits for a save before it says so */

/* Does nothing unless the task is running. At the deadline err->code is ETIMEDOUT, and the save
 * goes on. */
int saving_request(const struct places *places, const char *name, int64_t deadline,
		   struct err *err);

/*
 * Boots a clean VM with an overlay of the task's disk as its second drive, and saves from that. The
 * disk itself does not change. The caller owns the task, through lock.
 */
int saving_rescue(const struct places *places, struct task *task, int lock, struct err *err);

void saving_say_waiting(const char *task);
/* left_behind is as in the task's record, so it may be NULL. */
void saving_say_left_behind(const char *task, const char *left_behind);

/* The error for a task whose work is on its disk alone. */
int saving_failed(const char *task, const char *why, struct err *err);
