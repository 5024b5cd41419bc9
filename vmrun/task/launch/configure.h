/* Fills in a task from its settings, and checks that this machine can give it what they ask. */
#pragma once

#include "images/store/image.h"
#include "vmrun/state/store/task.h"
#include "vmrun/task/agent/preset.h"
#include "vmrun/task/settings/settings.h"

/* A new task, and all that it is made from. The caller sets places, checkout and task.repo. */
struct config {
	const struct places *places;
	const struct checkout *checkout; /* NULL if the task is to get no layer of its project's */
	struct command_choice command;
	bool no_key;          /* the agent signs in inside the VM */
	size_t attempts;      /* how many tasks are made from it; 0 for just the one */
	struct strv machines; /* one for each of them, unless they run here */
	struct settings settings;
	struct preset preset; /* its settings are applied first, so that the others override them */
	struct image image;
	struct strv nix_roots; /* store paths */
	char *setup_commit;    /* has the inputs that setup saw, if the image has a setup */
	struct msg home;       /* from home_pack() */
	struct task task;
};

void config_free(struct config *config);

/*
 * For `run --from`: saves the task that new_task->from names, and gives new_task its project and
 * base. Opens the checkout around dir or, if dir is NULL, preferably that task's own checkout.
 */
int configure_from_task(const struct places *places, const char *dir, struct checkout *checkout,
			struct task *new_task, struct err *err);

/* The checkout's own name and a few random digits, as in "my-app-3f9a". The caller frees it. */
char *configure_default_name(const char *checkout_dir);

/*
 * Reads the recipes, user-data and preset that the settings name, and fills in all of the task that
 * needs no image.
 */
int configure_task(struct config *config, struct err *err);

/* For a build outside any task: takes the files that the settings hide out of the recipes. */
int configure_recipes(const struct places *places, const struct settings *settings,
		      struct recipe_chain *chain, struct err *err);

/* Sets task->vm.kvm and task->vm.cpus. accel is "kvm", "tcg", or "auto", which warns if it
 * emulates. */
int configure_accel(const char *accel, struct task *task, struct err *err);

/*
 * For `resume`: applies the options, and no settings file, to a task that has a disk. What they
 * leave out stays as it was.
 */
int configure_again(const struct settings *options, struct task *task, struct err *err);

/* Its part that depends on the task's machine, and so is done there. */
int configure_vm_again(const struct settings *options, struct task *task, struct err *err);

/* Sets the task's CPUs, memory and disk. */
int configure_sizes(const struct settings *settings, struct task *task, struct err *err);

/*
 * Chooses the accelerator and the image, and builds the layers that it lacks, the project's too.
 * For a task on another machine, which does that itself, it only refuses what cannot be built
 * there.
 */
int configure_host(struct config *config, struct err *err);
