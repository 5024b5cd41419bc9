/* The exit status and the output of a task that --rm has discarded, which wait to be seen. */
#pragma once

#include "vmrun/state/store/task.h"

enum result_part {
	RESULT_STATUS = 1,
	RESULT_OUTPUT = 2,
};

/* These two change only *task. The first is for its owner, before --rm takes the disk. */
void result_hold(struct task *task);
void result_release(struct task *task, unsigned parts);

static inline bool result_is_unseen(const struct task *task)
{
	return task->status_unseen || task->output_unseen;
}

/* As task_own(), if --rm has discarded the task and nobody else has it. Otherwise returns -1. */
int result_own(const char *state_dir, const char *name, struct task *out);

/* Records that the user has been shown these parts. If that fails, they are only kept longer. */
void result_note_seen(const char *state_dir, const char *name, unsigned parts);
