/* A recipe's files as a tar archive, for the script that puts them in place. */
#pragma once

#include "images/recipe/recipe.h"

/*
 * The members of item N, counting from 0, are at their paths below the folder "N". The archive has
 * no time and no owner in it, so its bytes depend on the recipe alone.
 */
int files_tar_write(const struct recipe *recipe, struct buf *out, struct err *err);
