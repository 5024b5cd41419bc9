#include "images/recipe/blueprint.h"

#include <stdlib.h>

void blueprint_free(struct blueprint *blueprint)
{
	free(blueprint->base);
	for (size_t i = 0; i < blueprint->len; i++)
		recipe_free(&blueprint->recipes[i]);
	free(blueprint->recipes);
	*blueprint = (struct blueprint){ 0 };
}
