/*
 * A process that clears a launch on another machine away if vmrun is killed amid it, as by Ctrl-C.
 * For a local launch, the supervisor does that.
 */
#pragma once

#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

struct janitor {
	pid_t pid;
	int fd;
};

/* clang-format off */
#define JANITOR_INIT { .fd = -1 }
/* clang-format on */

/* It shares the lock of the task, which has its record here and is not yet known there. */
int janitor_start(struct janitor *janitor, const struct places *places, const struct task *task,
		  int lock, struct err *err);

/* From now on the command may start, so only the task's machine can say that the task is gone. */
void janitor_note_keys_sent(const struct janitor *janitor);

void janitor_dismiss(struct janitor *janitor);

/*
 * For the owner of a task whose launch has had no answer: has its machine end that launch. Returns
 * 0 if nothing of the task is left, there or here; 1 if its command has started after all; or -1.
 */
int janitor_settle(const struct places *places, struct task *task, struct err *err);
