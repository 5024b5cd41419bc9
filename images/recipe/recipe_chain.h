/* An image to build: a base image, and the recipes that lead to it by their `from` keys. */
#pragma once

#include "images/recipe/recipe.h"

#define RECIPE_CHAIN_MAX 16

/* A zeroed struct has not been read. */
struct recipe_chain {
	char *base;             /* the name of an image */
	struct recipe *recipes; /* to go on top of it, the last one first */
	size_t len;
};

void recipe_chain_free(struct recipe_chain *blueprint);
