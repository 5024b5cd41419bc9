/* Opens the image at the bottom, and adds each recipe's layers to it. */
#include "vmrun/task/layers/build.h"

#include "bridge/egress/rule.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/suggest.h"
#include "common/text/units.h"
#include "images/store/names.h"
#include "vmrun/task/layers/layer.h"
#include "vmrun/task/layers/plan.h"
#include "vmrun/task/network/host.h"

struct bake {
	const struct oven *oven;
	struct recipe shipped; /* the plan's first, if the blueprint's base is one */
	struct bake_plan plan;
	struct image image; /* so far */
	bool groups_checked;
};

static void bake_free(struct bake *bake)
{
	bake_plan_free(&bake->plan);
	recipe_free(&bake->shipped);
	image_free(&bake->image);
}

int bake_list_bases(const char *data_dir, struct strv *names, struct err *err)
{
	strv_push(names, IMAGE_DEFAULT);
	recipe_list_shipped(names);
	return names_list(data_dir, names, err);
}

static int no_such_image(const char *data_dir, const char *name, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	const char *near;

	bake_list_bases(data_dir, &names, err);
	near = suggest(name, strv_array(&names));
	err_format(err, ENOENT, "there is no image named '%s'", name);
	if (near)
		err_hint(err, "Did you mean '%s'?", near);
	return err_hint(err, "See them with 'vmrun image ls'. For a recipe's file, give its path.");
}

static int check_group(const char *written, struct err *err)
{
	AUTO_FREE char *group = rule_normalise(written, err);
	AUTO(msg_free) struct msg unsent = { 0 };

	return group ? host_add_group(group, &unsent, &unsent, err) : -1;
}

/*
 * Before the first thing that is built, and only then: it runs apt and npm, which takes a while,
 * and layers that exist need neither.
 */
static int check_groups(struct bake *bake, size_t recipe, size_t step, struct err *err)
{
	const struct strv *rules = bake->oven->task_rules;
	AUTO(strv_free) struct strv groups = { 0 };

	if (bake->groups_checked)
		return 0;
	bake->groups_checked = true;
	for (size_t i = 0; rules && i < rules->len; i++)
		if (str_after(rules->items[i], "+@"))
			strv_push(&groups, rules->items[i] + 1);
	bake_plan_groups(&bake->plan, recipe, step, &groups);
	for (size_t i = 0; i < groups.len; i++)
		if (check_group(groups.items[i], err) < 0)
			return -1;
	return 0;
}

static int open_base(struct bake *bake, const char *name, struct err *err)
{
	const char *data_dir = bake->oven->places->data;
	int found = image_find(data_dir, name, &bake->image, err);

	if (found == 0 && !str_eq(name, IMAGE_DEFAULT))
		return no_such_image(data_dir, name, err);
	if (found < 0 || bake_plan_check_depth(&bake->plan, bake->image.depth, err) < 0)
		return -1;
	if (found > 0)
		return 0;
	if (check_groups(bake, 0, 0, err) < 0)
		return -1;
	return image_ensure_default(data_dir, &bake->image, err);
}

/* The step after the last stands for the recipe's variables alone. */
static int add_layer(struct bake *bake, size_t recipe, size_t step, struct err *err)
{
	const struct planned_recipe *item = &bake->plan.items[recipe];
	const struct oven *oven = bake->oven;
	AUTO(layer_free)
	struct layer layer = {
		.step = step < item->steps.len ? &item->steps.items[step] : NULL,
		.step_number = step + 1,
		.step_count = item->steps.len,
	};
	int found;

	layer_prepare(&layer, item->recipe, &bake->image);
	if (oven->task_disk_bytes && oven->task_disk_bytes < layer.disk_bytes) {
		err_set(err, "it needs a disk of at least %s, and the task's is %s",
			units_size(layer.disk_bytes).text, units_size(oven->task_disk_bytes).text);
		return err_hint(err, "Raise --disk: a disk takes space only as it is written.");
	}
	found = layer_reuse(oven, &layer, &bake->image, err);
	if (found != 0)
		return found;
	if (check_groups(bake, recipe, step, err) < 0)
		return -1;
	return layer_build(oven, &layer, &bake->image, err);
}

static int add_recipe(struct bake *bake, size_t index, struct err *err)
{
	const struct planned_recipe *item = &bake->plan.items[index];
	const char *name = item->recipe->name;

	for (size_t step = 0; step < item->layer_count; step++)
		if (add_layer(bake, index, step, err) < 0)
			return err_wrap(err, "cannot build the image %s", name);
	/* A project's file gets no name here, or a checkout could replace one of the user's. */
	if (item->recipe != &bake->shipped)
		return 0;
	return names_set(bake->oven->places->data, name, bake->image.id, err);
}

static int make_plan(struct bake *bake, const struct blueprint *blueprint,
		     const struct recipe *const *extras, struct err *err)
{
	AUTO_FREE char *path = recipe_find_shipped(blueprint->base);

	if (path && (recipe_read(path, &bake->shipped, err) < 0 ||
		     bake_plan_add(&bake->plan, &bake->shipped, err) < 0))
		return -1;
	for (size_t i = blueprint->len; i-- > 0;)
		if (bake_plan_add(&bake->plan, &blueprint->recipes[i], err) < 0)
			return -1;
	for (; *extras; extras++)
		if (bake_plan_add(&bake->plan, *extras, err) < 0)
			return -1;
	return 0;
}

int bake_image(const struct oven *oven, const struct blueprint *blueprint,
	       const struct recipe *const *extras, struct image *out, struct err *err)
{
	AUTO(bake_free) struct bake bake = { .oven = oven };

	/* Each shipped recipe stands on the default image. */
	if (make_plan(&bake, blueprint, extras, err) < 0 ||
	    open_base(&bake, bake.shipped.name ? IMAGE_DEFAULT : blueprint->base, err) < 0)
		return -1;
	for (size_t i = 0; i < bake.plan.len; i++)
		if (add_recipe(&bake, i, err) < 0)
			return -1;
	*out = bake.image;
	bake.image = (struct image){ 0 };
	return 0;
}
