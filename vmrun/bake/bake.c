/* Follows `from` down to an image that exists, and adds each recipe's layers on the way back. */
#include "vmrun/bake/bake.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/suggest.h"
#include "common/text/units.h"
#include "images/store/names.h"
#include "vmrun/bake/layer.h"

static int no_such_image(const char *data_dir, const char *name, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	const char *near;

	strv_push(&names, IMAGE_DEFAULT);
	recipe_list_shipped(&names);
	names_list(data_dir, &names, err);
	near = suggest(name, strv_array(&names));
	err_format(err, ENOENT, "there is no image named '%s'", name);
	if (near)
		err_hint(err, "Did you mean '%s'?", near);
	return err_hint(err, "See them with 'vmrun image ls'. For a recipe's file, give its path.");
}

static int open_stored(const char *data_dir, const char *name, struct image *out, struct err *err)
{
	int found;

	if (str_eq(name, IMAGE_DEFAULT))
		return image_ensure(data_dir, name, out, err);
	found = image_find(data_dir, name, out, err);
	if (found == 0)
		return no_such_image(data_dir, name, err);
	if (found > 0)
		str_replace(&out->name, name);
	return found < 0 ? -1 : 0;
}

/* trail lists the recipes that stand on the one at path, which joins them. */
static int extend_trail(struct strv *trail, const char *path, struct err *err)
{
	AUTO(buf_free) struct buf way = { 0 };
	char *real = realpath(path, NULL) ?: xstrdup(path);
	bool circle = strv_contains(trail, real);

	strv_push_owned(trail, real);
	if (!circle && trail->len <= BAKE_FROM_MAX)
		return 0;
	for (size_t i = 0; i < trail->len; i++)
		buf_printf(&way, "%s%s", i > 0 ? " -> " : "", trail->items[i]);
	if (circle)
		err_set(err, "'from' goes round in a circle: %s", way.data);
	else
		err_set(err, "'from' leads through more than %d recipes: %s", BAKE_FROM_MAX,
			way.data);
	return err_hint(err, "Start one of them from an image, such as '" IMAGE_DEFAULT "'.");
}

static int bake_spec(const struct oven *oven, const char *spec, struct strv *trail,
		     struct image *out, struct err *err)
{
	bool is_path = recipe_is_path(spec);
	AUTO_FREE char *path = is_path ? xstrdup(spec) : recipe_find_shipped(spec);
	AUTO(recipe_free) struct recipe recipe = { 0 };
	AUTO(image_free) struct image image = { 0 };

	if (!path || str_eq(spec, IMAGE_DEFAULT))
		return open_stored(oven->places->data, spec, out, err);
	if (extend_trail(trail, path, err) < 0 || recipe_read(path, &recipe, err) < 0 ||
	    bake_spec(oven, recipe.from ?: IMAGE_DEFAULT, trail, &image, err) < 0 ||
	    bake_on_top(oven, &recipe, &image, err) < 0)
		return -1;
	/* A project's file gets no name here, or a checkout could replace an image of the user's.
	 */
	if (!is_path && names_set(oven->places->data, spec, image.id, err) < 0)
		return -1;
	*out = image;
	image = (struct image){ 0 };
	return 0;
}

int bake_image(const struct oven *oven, const char *spec, struct image *out, struct err *err)
{
	AUTO(strv_free) struct strv trail = { 0 };

	return bake_spec(oven, spec, &trail, out, err);
}

static int check_name_is_free(const struct recipe *recipe, const char *path, struct err *err)
{
	AUTO_FREE char *shipped = recipe_find_shipped(recipe->name);

	if (shipped || str_eq(recipe->name, IMAGE_DEFAULT))
		err_set(err, "%s: '%s' is the name of an image that comes with vmrun", path,
			recipe->name);
	else if (recipe->from && str_eq(recipe->from, recipe->name))
		err_set(err, "%s: the image '%s' cannot be built from itself", path, recipe->name);
	else
		return 0;
	return err_hint(err, "Give the recipe another name, with 'name:'.");
}

int bake_and_name(const struct oven *oven, const char *spec, struct image *out, struct err *err)
{
	AUTO(recipe_free) struct recipe recipe = { 0 };

	if (!recipe_is_path(spec))
		return bake_image(oven, spec, out, err);
	if (recipe_read(spec, &recipe, err) < 0 || check_name_is_free(&recipe, spec, err) < 0 ||
	    bake_image(oven, spec, out, err) < 0)
		return -1;
	return names_set(oven->places->data, recipe.name, out->id, err);
}

/* The step after the last stands for the recipe's variables alone. */
static int add_step(const struct oven *oven, const struct recipe *recipe, const struct steps *steps,
		    size_t index, struct image *image, struct err *err)
{
	AUTO(layer_free)
	struct layer layer = {
		.step = index < steps->len ? &steps->items[index] : NULL,
		.step_number = index + 1,
		.step_count = steps->len,
	};

	layer_prepare(&layer, recipe, image);
	if (oven->task_disk_bytes && oven->task_disk_bytes < layer.disk_bytes) {
		err_set(err, "it needs a disk of at least %s, and the task's is %s",
			units_size(layer.disk_bytes).text, units_size(oven->task_disk_bytes).text);
		return err_hint(err, "Raise --disk: a disk takes space only as it is written.");
	}
	return layer_add(oven, &layer, image, err);
}

static int add_steps(const struct oven *oven, const struct recipe *recipe,
		     const struct steps *steps, struct image *image, struct err *err)
{
	bool env_is_set = recipe->env.len == 0;

	for (size_t i = 0; i < steps->len || !env_is_set; i++) {
		if (add_step(oven, recipe, steps, i, image, err) < 0)
			return -1;
		env_is_set |= i == steps->len || !steps->items[i].is_common;
	}
	return 0;
}

/* Before the first step, so that no time goes into an image that cannot be finished. */
static int check_depth(const struct image *image, const struct steps *steps, struct err *err)
{
	size_t depth = image->depth + (steps->len ?: 1);

	if (depth <= IMAGE_LAYERS_MAX)
		return 0;
	err_set(err, "it would have %zu layers, and the limit is %d", depth, IMAGE_LAYERS_MAX);
	return err_hint(err, "Each step makes one. Join some 'run' steps into one.");
}

int bake_on_top(const struct oven *oven, const struct recipe *recipe, struct image *image,
		struct err *err)
{
	AUTO(steps_free) struct steps steps = { 0 };

	if (steps_from_recipe(recipe, &steps, err) < 0 || check_depth(image, &steps, err) < 0 ||
	    add_steps(oven, recipe, &steps, image, err) < 0)
		return err_wrap(err, "cannot build the image %s", recipe->name);
	str_replace(&image->name, recipe->name);
	return 0;
}
