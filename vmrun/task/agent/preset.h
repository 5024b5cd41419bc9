/*
 * An agent's preset: the shipped file of its name, with each key of the user's in its place. Trusts
 * both; a project can name a preset, but never supply one.
 */
#pragma once

#include "images/recipe/recipe.h"
#include "vmrun/task/settings/settings.h"

/* A zeroed struct stands for no agent. */
struct preset {
	char *name;
	bool has_recipe;
	struct recipe recipe; /* to go on top of the project's image */
	struct strv interactive;
	struct strv unattended;
	struct settings settings; /* allow, env, secret and secrets */
};

/* The error for an unknown name lists the known ones. */
int preset_read(const struct places *places, const char *name, struct preset *out, struct err *err);

/* Appends the names of all presets, sorted. */
int preset_list(const struct places *places, struct strv *names, struct err *err);

/* Appends the unattended command for prompt or, if that is NULL, the interactive one. */
int preset_command(const struct preset *preset, const char *prompt, struct strv *argv,
		   struct err *err);

void preset_free(struct preset *preset);
