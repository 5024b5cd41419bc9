/* What a task may not see in its shares, and how to tell the user why. */
#pragma once

#include "bridge/hide/decider.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

/* Adds the task's globs and folders, and vmrun's own files, to out. Free it even on failure. */
int hiding_policy(const struct places *places, const struct task *task, struct hide_policy *out,
		  struct err *err);
int hiding_vm_policy(const struct places *places, const struct vm *vm, struct hide_policy *out,
		     struct err *err);

/* A word for JSON, and a phrase for the user. */
const char *hiding_reason_name(enum hide_reason reason);
const char *hiding_reason_why(enum hide_reason reason);
