/*
 * Keeps hidden files from reaching a guest through a recipe or user-data, by the same rules as in
 * shares. A path that the user named may be one that git ignores. Of the task, these need only its
 * globs, its shares and its checkout, if it has one.
 */
#pragma once

#include "images/recipe/recipe.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

/* Drops hidden files from the folders that a recipe copies, and says so. Fails if it names one. */
int hidden_inputs_filter_recipe(const struct places *places, const struct task *task,
				struct recipe *recipe, struct err *err);

/* Fails if the file is hidden. */
int hidden_inputs_check_user_data(const struct places *places, const struct task *task,
				  const char *path, struct err *err);
