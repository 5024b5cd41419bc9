/* Opens the image at the bottom, and adds each recipe's layers to it. */
#include "vmrun/task/layers/build.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/net/rule.h"
#include "common/text/suggest.h"
#include "common/text/units.h"
#include "images/store/layout.h"
#include "images/store/names.h"
#include "images/store/registry_ref.h"
#include "vmrun/task/layers/fetched.h"
#include "vmrun/task/layers/layer.h"
#include "vmrun/task/layers/plan.h"
#include "vmrun/task/network/host.h"

struct build {
	const struct build_options *options;
	struct recipe shipped; /* if the blueprint's base is a shipped recipe */
	struct layer_plan plan;
	struct image image; /* with the layers added so far */
	size_t first_extra; /* in the plan */
	bool base_is_id;    /* as an earlier task's image is, which may have the extras already */
	bool groups_checked;
};

static void build_free(struct build *build)
{
	layer_plan_free(&build->plan);
	recipe_free(&build->shipped);
	image_free(&build->image);
}

int build_list_bases(const char *data_dir, struct strv *names, struct err *err)
{
	strv_push(names, IMAGE_DEFAULT);
	recipe_list_shipped(names);
	return names_list(data_dir, names, err);
}

static int no_such_image(const char *data_dir, const char *name, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	const char *near;

	build_list_bases(data_dir, &names, err);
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

	return group ? host_add_group(group, &unsent, &unsent, &unsent, err) : -1;
}

/*
 * Checks that the network groups of the task and of the remaining steps can be resolved. It runs
 * apt and npm, which is slow, so it is done once, and only if something has to be built.
 */
static int check_groups(struct build *build, size_t recipe, size_t step, struct err *err)
{
	const struct net_rules *rules = build->options->task_rules;
	AUTO(strv_free) struct strv groups = { 0 };

	if (build->groups_checked)
		return 0;
	build->groups_checked = true;
	for (size_t i = 0; rules && i < rules->len; i++)
		if (rules->items[i].allows && rules->items[i].group)
			strv_push(&groups, rules->items[i].group);
	layer_plan_groups(&build->plan, recipe, step, &groups);
	for (size_t i = 0; i < groups.len; i++)
		if (check_group(groups.items[i], err) < 0)
			return -1;
	return 0;
}

/* Any id but that of a project's layer, which holds a clone and is chosen by its commit. */
static bool is_general_id(const char *text)
{
	return layout_is_id(text) && (str_after(text, IMAGE_DEFAULT "-") ||
				      layout_is_layer_id(text) || str_after(text, "imported-"));
}

static int open_base(struct build *build, const char *name, struct err *err)
{
	const char *data_dir = build->options->places->data;
	int found;

	if (!registry_ref_is(name))
		found = image_find(data_dir, name, &build->image, err);
	else
		found = fetched_open(build->options, name, &build->image, err) < 0 ? -1 : 1;
	if (found == 0 && is_general_id(name)) {
		if (image_open(data_dir, name, &build->image, err) < 0)
			return err->code == ENOENT ? no_such_image(data_dir, name, err) : -1;
		build->base_is_id = true;
		found = 1;
	}
	if (found == 0 && !str_eq(name, IMAGE_DEFAULT))
		return no_such_image(data_dir, name, err);
	if (found < 0 || layer_plan_check_depth(&build->plan, build->image.depth, err) < 0)
		return -1;
	if (found > 0)
		return 0;
	if (check_groups(build, 0, 0, err) < 0)
		return -1;
	return image_ensure_default(data_dir, &build->image, err);
}

/* A step number past the last means a layer that only sets variables and services. */
static int add_layer(struct build *build, size_t recipe, size_t step, struct err *err)
{
	const struct planned_recipe *item = &build->plan.items[recipe];
	const struct build_options *options = build->options;
	AUTO(layer_free)
	struct layer layer = {
		.step = step < item->steps.len ? &item->steps.items[step] : NULL,
		.step_number = step + 1,
		.step_count = item->steps.len,
	};
	int found;

	layer_prepare(&layer, item->recipe, &build->image);
	if (layer.step && options->task_disk_bytes && options->task_disk_bytes < layer.disk_bytes) {
		err_set(err, "it needs a disk of at least %s, and the task's is %s",
			units_size(layer.disk_bytes).text,
			units_size(options->task_disk_bytes).text);
		return err_hint(err, "Raise --disk: a disk takes space only as it is written.");
	}
	found = layer_reuse(options, &layer, &build->image, err);
	if (found != 0)
		return found;
	if (check_groups(build, recipe, step, err) < 0)
		return -1;
	return layer_build(options, &layer, &build->image, err);
}

/* How many of a recipe's first layers the base has already. */
static size_t count_kept_layers(const struct build *build, size_t index)
{
	const struct planned_recipe *item = &build->plan.items[index];
	size_t count = 0;

	if (!build->base_is_id || index < build->first_extra)
		return 0;
	while (count < item->layer_count &&
	       layer_is_within(build->options->places->data, item->recipe,
			       count < item->steps.len ? &item->steps.items[count] : NULL,
			       &build->image))
		count++;
	return count;
}

static int add_recipe(struct build *build, size_t index, struct err *err)
{
	const struct planned_recipe *item = &build->plan.items[index];
	const char *name = item->recipe->name;

	for (size_t step = count_kept_layers(build, index); step < item->layer_count; step++)
		if (add_layer(build, index, step, err) < 0)
			return err_wrap(err, "cannot build the image %s", name);
	/*
	 * Only a shipped recipe gets a name here, or a project could replace an image of the
	 * user's.
	 */
	if (item->recipe != &build->shipped)
		return 0;
	return names_set(build->options->places->data, name, build->image.id, err);
}

static int make_plan(struct build *build, const struct recipe_chain *blueprint,
		     const struct recipe *const *extras, struct err *err)
{
	AUTO_FREE char *path = recipe_find_shipped(blueprint->base);

	if (path && (recipe_read(path, &build->shipped, err) < 0 ||
		     layer_plan_add(&build->plan, &build->shipped, err) < 0))
		return -1;
	for (size_t i = blueprint->len; i-- > 0;)
		if (layer_plan_add(&build->plan, &blueprint->recipes[i], err) < 0)
			return -1;
	build->first_extra = build->plan.len;
	for (; *extras; extras++)
		if (layer_plan_add(&build->plan, *extras, err) < 0)
			return -1;
	return 0;
}

int build_image_layers(const struct build_options *options, const struct recipe_chain *blueprint,
		       const struct recipe *const *extras, struct image *out, struct err *err)
{
	AUTO(build_free) struct build build = { .options = options };

	/* Each shipped recipe stands on the default image. */
	if (make_plan(&build, blueprint, extras, err) < 0 ||
	    open_base(&build, build.shipped.name ? IMAGE_DEFAULT : blueprint->base, err) < 0)
		return -1;
	for (size_t i = 0; i < build.plan.len; i++)
		if (add_recipe(&build, i, err) < 0)
			return -1;
	*out = build.image;
	build.image = (struct image){ 0 };
	return 0;
}
