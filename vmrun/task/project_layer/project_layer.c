#include "vmrun/task/project_layer/project_layer.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "common/wire/git.h"
#include "vmrun/task/gc/images.h"
#include "vmrun/task/project_layer/choice.h"
#include "vmrun/task/project_layer/fill.h"
#include "vmrun/task/project_layer/history.h"

/* With a misspelt input, setup would never run again. But a file may also be yet to come. */
static void mention_absent_inputs(const struct layer_order *order, const char *commit)
{
	AUTO(git_free) struct git git = { 0 };
	struct err ignored;

	history_open(order->checkout, &git);
	for (size_t i = 0; i < order->setup->inputs.len - order->setup->environment_inputs; i++) {
		const char *glob = order->setup->inputs.items[i];
		AUTO(strv_free) struct strv files = { 0 };

		history_diff_inputs(&git, "--name-only", EMPTY_TREE, commit, ARGV(glob), &files,
				    &ignored);
		if (files.len == 0)
			say("warning: setup's input '%s' matches no committed file", glob);
	}
}

char *project_layer_owner(const struct layer_order *order)
{
	AUTO(project_free) struct project project = { 0 };

	if (!order->places->client_state)
		return xstrdup(order->task->project.dir);
	project_at(order->places->client_state, order->task->project.id, &project);
	return take_ptr(&project.dir);
}

static int build(const struct layer_order *order, const struct choice *choice,
		 const struct stage *stage, const struct image *image, struct image *out,
		 struct err *err)
{
	AUTO(image_free) struct image earlier = { 0 };
	struct fill fill = { .order = order, .parent = image, .commit = choice->build_at };
	struct err failure;

	/* If gc has just taken the earlier layer, start from the image. */
	if (choice->build_on &&
	    image_open(order->places->data, choice->build_on, &earlier, &failure) == 0)
		fill.parent = &earlier;
	fill.runs_setup = order->setup->run.len > 0 && fill.parent == image;
	if (fill.runs_setup)
		mention_absent_inputs(order, fill.commit);
	if (fill_layer(&fill, stage, choice->prefix, out, err) < 0)
		return -1;
	if (images_bound_project(order->places, order->task->project.dir, &failure) < 0)
		say("warning: %s", failure.text);
	return 0;
}

static bool open_stored(const struct layer_order *order, const struct choice *choice,
			struct image *out)
{
	struct err ignored;

	return choice->stored &&
	       image_open(order->places->data, choice->stored, out, &ignored) == 0;
}

/* Leaves *out zeroed if the task gets no layer. */
static int find_or_build(const struct layer_order *order, const struct image *image,
			 struct choice *choice, struct image *out, struct err *err)
{
	AUTO(stage_close) struct stage stage = { 0 };
	AUTO_FREE char *key = xasprintf("project-%s", order->task->project.id);

	if (choice_make(order, image->id, choice, err) < 0)
		return -1;
	if (!choice->build_at && (!choice->stored || open_stored(order, choice, out)))
		return 0;
	/* Another launch may build the layer while we wait for the stage. */
	choice_free(choice);
	if (stage_open(order->places->data, key, &stage, err) < 0 ||
	    choice_make(order, image->id, choice, err) < 0)
		return -1;
	if (!choice->own_commit || (!choice->build_at && open_stored(order, choice, out)))
		return 0;
	choice->build_at = choice->build_at ?: xstrdup(choice->own_commit);
	if (build(order, choice, &stage, image, out, err) == 0)
		return 0;
	if (!open_stored(order, choice, out))
		return -1;
	say("warning: cannot bring the project's layer up to date: %s", err->text);
	return 0;
}

int project_layer_use(const struct layer_order *order, struct image *image, char **setup_commit,
		      struct err *err)
{
	AUTO(choice_free) struct choice choice = { 0 };
	bool has_setup = order->setup->run.len > 0;
	struct image layer = { 0 };

	if (find_or_build(order, image, &choice, &layer, err) < 0) {
		if (order->setup->environments.len > 0)
			return err_wrap(err, "cannot prepare the project");
		if (has_setup)
			return err_wrap(err, "setup failed");
		say("warning: going on without a layer for the project: %s", err->text);
	}
	if (!layer.id)
		return 0;
	image_free(image);
	*image = layer;
	if (has_setup)
		*setup_commit = take_ptr(&choice.own_commit);
	return 0;
}
