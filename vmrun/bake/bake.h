/* Builds images from recipes, each step in a VM of its own. Progress goes to standard error. */
#pragma once

#include "images/recipe/recipe.h"
#include "images/store/image.h"
#include "vmrun/store/places.h"

/* The most recipes that can stand on each other through `from`. */
#define BAKE_FROM_MAX 16

struct oven {
	const struct places *places;
	bool kvm;
	uint64_t task_disk_bytes; /* if set, an image that needs more is refused before its build */
};

/*
 * Finds an image, and first builds whatever it lacks. spec is a recipe's path, or the name of a
 * shipped recipe or of an image that was built or imported.
 */
int bake_image(const struct oven *oven, const char *spec, struct image *out, struct err *err);

/* The same, but the name of a recipe's file then stands for its image. */
int bake_and_name(const struct oven *oven, const char *spec, struct image *out, struct err *err);

/* Replaces *image with the recipe on top of it, whatever the recipe's own `from`. */
int bake_on_top(const struct oven *oven, const struct recipe *recipe, struct image *image,
		struct err *err);
