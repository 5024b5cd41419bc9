/*
 * Holds the files that a recipe or user-data brings into a guest to the hiding of shares. Git's
 * ignore rules do not hold against the very path that the user named. Of a task, these need only
 * its globs, its shares and its checkout, if it has one.
 */
#pragma once

#include "images/recipe/recipe.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

/* Takes the hidden files out of the folders that it copies, and says so. Fails if it names one. */
int inputs_screen_recipe(const struct places *places, const struct task *task,
			 struct recipe *recipe, struct err *err);

/* Fails if the file is hidden. */
int inputs_check_user_data(const struct places *places, const struct task *task, const char *path,
			   struct err *err);
