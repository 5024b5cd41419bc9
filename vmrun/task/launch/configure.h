/* Fills in a task from its settings, and checks that this machine can give it what they ask. */
#pragma once

#include "images/store/image.h"
#include "vmrun/state/store/task.h"
#include "vmrun/task/agent/preset.h"
#include "vmrun/task/settings/settings.h"

/* What the user asks of a single launch, and so is no setting. */
struct launch_choices {
	struct command_choice command;
	bool no_key; /* the agent signs in inside the VM */
};

/*
 * Reads the recipes, user-data and preset that the settings name, and fills in all of task that
 * needs no image. task->repo must be set.
 */
int configure_task(const struct places *places, const struct launch_choices *choices,
		   struct settings *settings, struct preset *preset, struct task *task,
		   struct err *err);

/* For a build outside any task: takes the files that the settings hide out of the recipes. */
int configure_recipes(const struct places *places, const struct settings *settings,
		      struct recipe_chain *chain, struct err *err);

/* Sets task->vm.kvm and task->vm.cpus. accel is "kvm", "tcg", or "auto", which warns if it
 * emulates. */
int configure_accel(const char *accel, struct task *task, struct err *err);

/* Sets task->vm.image. Fails if the task's disk is too small for that image. */
int configure_image(const struct settings *settings, const struct image *image, struct task *task,
		    struct err *err);
