/* All that it takes to build an image. */
#pragma once

#include "images/recipe/recipe.h"

#define BLUEPRINT_RECIPES_MAX 16

/* A zeroed struct has not been read. */
struct blueprint {
	char *base;             /* the name of an image */
	struct recipe *recipes; /* to go on top of it, the last one first */
	size_t len;
};

void blueprint_free(struct blueprint *blueprint);
