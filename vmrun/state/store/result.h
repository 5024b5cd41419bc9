/*
 * A task's result is its exit status and its output. When --rm discards a task, its record and logs
 * stay until the user has been shown both.
 */
#pragma once

#include "vmrun/state/store/task.h"

enum result_part {
	RESULT_STATUS = 1,
	RESULT_OUTPUT = 2,
};

/* These change *task in memory only. The task's owner marks the result before --rm discards it. */
void result_mark_unseen(struct task *task);
void result_mark_seen(struct task *task, unsigned parts);

static inline bool result_is_unseen(const struct task *task)
{
	return task->status_unseen || task->output_unseen;
}

/* As task_own(), if --rm has discarded the task and its lock is free. Otherwise returns -1. */
int result_own(const char *state_dir, const char *name, struct task *out);

/* Stores that the user has been shown these parts. On failure they are only kept longer. */
void result_note_seen(const char *state_dir, const char *name, unsigned parts);
