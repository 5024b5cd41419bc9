/* Every layer that an image is to get, known before the first is built. */
#pragma once

#include "images/recipe/steps.h"
#include "images/store/image.h"

struct planned_recipe {
	const struct recipe *recipe;
	struct steps steps;
	size_t layer_count; /* the steps, and one more for services, or variables that no step
			       carries */
};

/* From the bottom up. A zeroed struct is empty. */
struct layer_plan {
	struct planned_recipe *items;
	size_t len;
};

/* The recipe must outlive the plan. */
int layer_plan_add(struct layer_plan *plan, const struct recipe *recipe, struct err *err);

/* Fails if the image would have too many layers. base_depth counts those of its base. */
int layer_plan_check_depth(const struct layer_plan *plan, size_t base_depth, struct err *err);

/* Appends the network groups, such as @apt, that the steps need from the given one onward. */
void layer_plan_groups(const struct layer_plan *plan, size_t recipe, size_t step,
		       struct strv *groups);

void layer_plan_free(struct layer_plan *plan);
