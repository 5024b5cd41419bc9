/* Makes one file of the user's and the one that an agent's preset writes in the same place. */
#pragma once

#include "images/recipe/recipe.h"

/*
 * If the preset has the file name, from the home folder, adds it to content. In JSON and TOML,
 * tables are merged, lists are joined, and of two other values the preset's wins. Any other file is
 * the preset's text and then the user's.
 */
int merge_with_preset(const struct recipe *preset, const char *name, struct buf *content,
		      struct err *err);
