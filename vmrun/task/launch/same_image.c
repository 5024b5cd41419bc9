#include "vmrun/task/launch/same_image.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "images/store/image.h"
#include "images/store/names.h"

static const char *image_of(const struct task *task)
{
	return task->asked_image ?: task->vm.image;
}

static bool is_option(const struct settings *settings, enum setting_key key)
{
	const struct setting *given = settings_last(settings, key);

	return given && str_after(given->origin, "--");
}

/* Whether an option says what the guest's root is. */
static bool has_root_option(const struct settings *settings)
{
	const bool *has = settings->environments.has;

	return is_option(settings, SETTING_IMAGE) ||
	       (is_option(settings, SETTING_ENVIRONMENT) &&
		(has[ENVIRONMENT_DEVCONTAINER] || has[ENVIRONMENT_DOCKERFILE]));
}

/* err says why the earlier task's image is not to be had. */
static int do_without(const struct task *earlier, struct err *err)
{
	/* The settings made that image, and can make it again. */
	if (!earlier->image_by_option)
		return 0;
	err_wrap(err, "cannot use the image of task %s", earlier->name);
	return err_hint(err, "Name an image with --image.");
}

static int check_machine(const struct task *earlier, const char *machine, struct err *err)
{
	if (str_eq(earlier->machine ?: "", machine ?: ""))
		return 0;
	err_set(err, "it is on %s", earlier->machine ?: "this machine");
	return do_without(earlier, err);
}

static int reuse(const struct places *places, const struct task *earlier, struct settings *settings,
		 struct err *err)
{
	AUTO(image_free) struct image image = { 0 };

	if (image_open(places->data, image_of(earlier), &image, err) < 0)
		return do_without(earlier, err);
	settings->environments.has[ENVIRONMENT_DEVCONTAINER] = false;
	settings->environments.has[ENVIRONMENT_DOCKERFILE] = false;
	recipe_chain_free(&settings->chain);
	settings->chain = (struct recipe_chain){ .base = xstrdup(image.id) };
	return 0;
}

int same_image_choose(const struct places *places, struct settings *settings, struct task *task,
		      struct err *err)
{
	AUTO(task_free) struct task earlier = { 0 };

	task->image_by_option =
		has_root_option(settings) ||
		(is_option(settings, SETTING_USER_DATA) &&
		 settings->userdata.packages.len + settings->userdata.upgrade.len > 0);
	if (!task->from || has_root_option(settings))
		return 0;
	if (task_read(places->state, task->from, &earlier, err) < 0)
		return -1;
	for (size_t i = 0;
	     !is_option(settings, SETTING_ENVIRONMENT) && i < earlier.environments.len; i++)
		if (environments_add(&settings->environments, earlier.environments.items[i], err) <
		    0)
			return -1;
	task->image_by_option |= earlier.image_by_option;
	if (task->machine || earlier.machine)
		return check_machine(&earlier, task->machine, err);
	return reuse(places, &earlier, settings, err);
}

int same_image_check_on(const struct places *places, const struct settings *settings,
			const struct task *task, const char *machine, struct err *err)
{
	AUTO(task_free) struct task earlier = { 0 };

	if (!task->from || has_root_option(settings))
		return 0;
	if (task_read(places->state, task->from, &earlier, err) < 0)
		return -1;
	return check_machine(&earlier, machine, err);
}

int same_image_reuse(const struct places *places, struct settings *settings,
		     const struct task *task, struct err *err)
{
	AUTO(task_free) struct task earlier = { 0 };

	if (!task->from || has_root_option(settings))
		return 0;
	/* same_image_choose() has seen to a task that is elsewhere. */
	if (task_read(places->state, task->from, &earlier, err) < 0)
		return err->code == ENOENT ? 0 : -1;
	return reuse(places, &earlier, settings, err);
}

char *same_image_option(const struct places *places, const struct task *task)
{
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	if (!task->image_by_option)
		return NULL;
	strv_push(&names, IMAGE_DEFAULT);
	names_list(places->data, &names, &ignored);
	for (size_t i = 0; i < names.len; i++) {
		AUTO(image_free) struct image image = { 0 };

		if (image_find(places->data, names.items[i], &image, &ignored) > 0 &&
		    str_eq(image.id, image_of(task)))
			return xstrdup(names.items[i]);
	}
	return xstrdup(image_of(task));
}
