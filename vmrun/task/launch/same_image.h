/* Gives a new task the image of an earlier one, so that its work is tried with the same tools. */
#pragma once

#include "vmrun/state/store/task.h"
#include "vmrun/task/settings/settings.h"

/*
 * For `run --from`: unless --image is given, replaces the settings' image with that of task->from.
 * For every new task: sets task->image_by_option.
 */
int same_image_choose(const struct places *places, struct settings *settings, struct task *task,
		      struct err *err);

/* Fails as same_image_choose() would have if the task were on that machine. */
int same_image_check_on(const struct places *places, const struct settings *settings,
			const struct task *task, const char *machine, struct err *err);

/* What --image needs for the task's image, or NULL if the settings give it. The caller frees it. */
char *same_image_option(const struct places *places, const struct task *task);

/* On the other machine: the part of same_image_choose() that needs the image itself. */
int same_image_reuse(const struct places *places, struct settings *settings,
		     const struct task *task, struct err *err);
