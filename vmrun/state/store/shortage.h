/*
 * What a task has run out of, and how to go on with more. The guest gives only a yes or no for
 * each: out_of_memory if its kernel killed a process in the last boot, and disk_full.
 */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/state/store/task.h"

/* Takes an answer that has the fields of GUEST_SHORTAGES. Changes *task in memory only. */
void shortage_note(struct task *task, const struct msg *answer);

/* A line on what ran out, and one on what to type; or NULL if nothing did. The caller frees it. */
char *shortage_describe(const struct task *task);

void shortage_say(const struct task *task);
