/*
 * An agent's preset says how to install and run it. vmrun ships a file for each agent, and each key
 * in the user's file of the same name replaces the shipped key. Trusts both files: a project can
 * name a preset, but never supply one.
 */
#pragma once

#include "images/recipe/recipe.h"
#include "vmrun/state/store/prompts.h"
#include "vmrun/task/settings/settings.h"

/* A zeroed struct stands for no agent. */
struct preset {
	char *name;
	bool brackets_pastes; /* the interactive command asks for that once it takes input */
	bool has_recipe;
	struct recipe recipe; /* a layer on top of the project's image */
	struct strv interactive;
	struct strv unattended;
	struct strv continuing; /* the key 'continue': as unattended, in the latest conversation */
	struct msg boot_files;  /* see boot_files.h */
	struct settings settings; /* allow, env, secret and secrets */
};

/* The error for an unknown name lists the known ones. */
int preset_read(const struct places *places, const char *name, struct preset *out, struct err *err);

/* Appends the names of all presets, sorted. */
int preset_list(const struct places *places, struct strv *names, struct err *err);

/*
 * Appends the unattended command with prompt in it, or the interactive command if prompt is NULL.
 */
int preset_command(const struct preset *preset, const char *prompt, struct strv *argv,
		   struct err *err);

/*
 * Appends the command that gives prompt to the agent's latest conversation, or starts one if there
 * is none. For a preset with no 'continue', that is the unattended command.
 */
int preset_continue_command(const struct preset *preset, const char *prompt, struct strv *argv,
			    struct err *err);

/* Appends to a GUEST_SETUP the files that the agent, if there is one, needs at each boot. */
void preset_add_boot_files(const struct preset *preset, struct msg *setup);

/* What the user asked to run. At most one member is set. */
struct command_choice {
	const char *const *argv;
	const char *prompt;
	const char *prompt_file;
	const struct prompt *message; /* that waits for the task */
};

/* Sets the task's command to the user's, or else the agent's. With neither it is empty: a shell. */
int preset_choose_command(const struct command_choice *choice, const struct preset *preset,
			  struct task *task, struct err *err);

void preset_free(struct preset *preset);
