/* What a user can ask of a task, checked and with its defaults. */
#pragma once

#include "images/store/image.h"
#include "vmrun/cli/args/command.h"
#include "vmrun/state/store/task.h"
#include "vmrun/task/agent/preset.h"
#include "vmrun/task/settings/settings.h"

/*
 * Gathers the settings of both files and of `run`, with the files and the preset that they name,
 * and fills in what they say of a task, as far as that needs no image. task->repo must be set.
 */
int settings_read(const struct invocation *call, struct settings *settings, struct preset *preset,
		  struct task *task, struct err *err);

/* For a build outside any task: reads an image's recipes, less what the user's file and flags hide.
 */
int settings_read_recipes(const struct invocation *call, const char *spec,
			  struct blueprint *blueprint, struct err *err);

/* clang-format off */
#define OPTIONS_RECIPE_HIDING \
	{ "hide", "GLOB", "Copy no matching file; can repeat", 0 }, \
	{ "unhide", "GLOB", "Copy matching secret or git-ignored files; can repeat", 0 }
/* clang-format on */

/* Settles task->vm.kvm from "auto", "kvm" or "tcg", and with it task->vm.cpus. Warns if
 * "auto" comes to emulation. */
int settings_choose_accel(const char *accel, struct task *task, struct err *err);

int settings_use_image(const struct settings *settings, const struct image *image,
		       struct task *task, struct err *err);

/* clang-format off */
#define OPTION_LIMIT \
	{ "limit", "LIMIT=VALUE", "Adjust a limit, such as push-size=8G; can repeat", 0 }
/* clang-format on */

/* Stores the --limit options in the record of a task that the caller owns. */
int settings_adjust_limits(const struct invocation *call, struct task *task, struct err *err);
