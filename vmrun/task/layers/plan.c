#include "vmrun/task/layers/plan.h"

#include <stdlib.h>

#include "common/base/alloc.h"

_Static_assert(STEPS_FIXED_MAX + RECIPE_RUN_MAX <= IMAGE_LAYERS_MAX,
	       "any one recipe's steps must fit on the default image");

static size_t count_layers(const struct recipe *recipe, const struct steps *steps)
{
	/* Services have a layer of their own, so that a change to them runs no step again. */
	if (recipe->services.len > 0)
		return steps->len + 1;
	for (size_t i = 0; i < steps->len; i++)
		if (!steps->items[i].is_common)
			return steps->len;
	return steps->len + (recipe->env.len > 0);
}

int layer_plan_add(struct layer_plan *plan, const struct recipe *recipe, struct err *err)
{
	struct planned_recipe item = { .recipe = recipe };

	if (steps_from_recipe(recipe, &item.steps, err) < 0)
		return err_wrap(err, "cannot build the image %s", recipe->name);
	item.layer_count = count_layers(recipe, &item.steps);
	plan->items = xreallocarray(plan->items, plan->len + 1, sizeof(item));
	plan->items[plan->len++] = item;
	return 0;
}

int layer_plan_check_depth(const struct layer_plan *plan, size_t base_depth, struct err *err)
{
	size_t depth = base_depth;

	for (size_t i = 0; i < plan->len; i++)
		depth += plan->items[i].layer_count;
	if (depth <= IMAGE_LAYERS_MAX)
		return 0;
	err_set(err, "the image would have %zu layers, and the limit is %d", depth,
		IMAGE_LAYERS_MAX);
	return err_hint(err, "Each step of each recipe makes one. Join some 'run' steps into one.");
}

static void add_groups(const struct strv *rules, struct strv *groups)
{
	for (size_t i = 0; i < rules->len; i++)
		if (rules->items[i][0] == '@' && !strv_contains(groups, rules->items[i]))
			strv_push(groups, rules->items[i]);
}

void layer_plan_groups(const struct layer_plan *plan, size_t recipe, size_t step,
		       struct strv *groups)
{
	for (; recipe < plan->len; recipe++, step = 0)
		for (; step < plan->items[recipe].steps.len; step++)
			add_groups(&plan->items[recipe].steps.items[step].allow, groups);
}

void layer_plan_free(struct layer_plan *plan)
{
	for (size_t i = 0; i < plan->len; i++)
		steps_free(&plan->items[i].steps);
	free(plan->items);
	*plan = (struct layer_plan){ 0 };
}
