#include "images/recipe/recipe_chain.h"

#include <stdlib.h>

void recipe_chain_free(struct recipe_chain *blueprint)
{
	free(blueprint->base);
	for (size_t i = 0; i < blueprint->len; i++)
		recipe_free(&blueprint->recipes[i]);
	free(blueprint->recipes);
	*blueprint = (struct recipe_chain){ 0 };
}
