/*
 * The prompts of a task on another machine. Its queue is there. We keep our own list of what the
 * user has said, so that machine can put no words in it: its status says only which messages still
 * wait.
 */
#pragma once

#include "vmrun/state/store/prompts.h"

/* There: adds waiting_id... to a status. */
void task_prompts_describe(struct msg *status, const struct task *task);
void task_prompts_describe_list(struct msg *status, const struct prompts *prompts);

/* Here: whether the status says something new. */
bool task_prompts_are_outdated(const struct task *task, const struct msg *status);

/*
 * For the task's owner. Removes that many of the latest messages, which were dropped, appends said
 * unless it is NULL, and marks those that wait.
 */
int task_prompts_update(const struct task *task, size_t dropped, const struct prompt *said,
			const struct msg *status, struct err *err);
