#include "vmrun/task/project_layer/choice.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/wire/git.h"
#include "images/store/layout.h"
#include "vmrun/task/project_layer/history.h"
#include "vmrun/task/project_layer/task_setup.h"

/* Raise this when a layer starts to hold something else. */
#define REVISION 1

struct stored {
	char *id;
	struct manifest manifest;
};

struct chooser {
	const struct layer_order *order;
	struct choice *choice;
	struct git git;
	bool is_partial;       /* so it may lack the files of an old commit */
	struct stored *layers; /* those with the choice's prefix, newest first */
	size_t len;
};

static void chooser_free(struct chooser *chooser)
{
	git_free(&chooser->git);
	for (size_t i = 0; i < chooser->len; i++) {
		free(chooser->layers[i].id);
		manifest_free(&chooser->layers[i].manifest);
	}
	free(chooser->layers);
}

/* Each value has its length before it, so that different lists never give the same text. */
static void describe_list(struct buf *text, const char *key, const struct strv *values)
{
	for (size_t i = 0; i < values->len; i++)
		buf_printf(text, "%s %zu %s\n", key, strlen(values->items[i]), values->items[i]);
}

/* Setup's `allow` is left out: a host that it did not need, or no longer has, changes nothing. */
static int make_prefix(struct chooser *chooser, const char *image_id, struct err *err)
{
	AUTO_FREE char *owner = NULL;
	const struct layer_order *order = chooser->order;
	AUTO(checkout_shape_free) struct checkout_shape shape = { 0 };
	AUTO(strv_free) struct strv inputs = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	if (checkout_read_shape(order->checkout, &shape, err) < 0 ||
	    history_diff_inputs(&chooser->git, "--raw", EMPTY_TREE, chooser->choice->own_commit,
				strv_array(&order->setup->inputs), &inputs, err) < 0)
		return -1;
	chooser->is_partial = shape.partial;
	buf_printf(&text, "project layer %d\n", REVISION);
	describe_list(&text, "run", &order->setup->run);
	describe_list(&text, "input", &inputs);
	if (shape.sparse)
		buf_printf(&text, "sparse %d\n%s", shape.sparse_cone,
			   buf_str(&shape.sparse_patterns));
	owner = project_layer_owner(order);
	chooser->choice->prefix = layout_project_prefix(owner, image_id, &text);
	return 0;
}

static int newest_first(const void *left, const void *right)
{
	const struct stored *a = left;
	const struct stored *b = right;

	return (a->manifest.built_s < b->manifest.built_s) -
	       (a->manifest.built_s > b->manifest.built_s);
}

/* A damaged layer is passed over, and so replaced. */
static int read_layers(struct chooser *chooser, struct err *err)
{
	const char *data_dir = chooser->order->places->data;
	AUTO(strv_free) struct strv ids = { 0 };
	struct err ignored;

	if (layout_list(data_dir, &ids, err) < 0)
		return -1;
	chooser->layers = xcalloc(ids.len + 1, sizeof(*chooser->layers));
	for (size_t i = 0; i < ids.len; i++) {
		AUTO_FREE char *dir = layout_path(data_dir, ids.items[i]);
		struct stored *layer = &chooser->layers[chooser->len];

		if (!str_after(ids.items[i], chooser->choice->prefix) ||
		    manifest_read(dir, &layer->manifest, &ignored) < 0)
			continue;
		if (!layer->manifest.commit ||
		    manifest_check(dir, &layer->manifest, &ignored) < 0) {
			manifest_free(&layer->manifest);
			continue;
		}
		layer->id = xstrdup(ids.items[i]);
		chooser->len++;
	}
	qsort(chooser->layers, chooser->len, sizeof(*chooser->layers), newest_first);
	return 0;
}

/* A deleted file can be read from a disk's free blocks, so the task must be owed all that it has.
 */
static bool fits(const struct chooser *chooser, const struct manifest *layer)
{
	const char *commit = chooser->choice->own_commit;

	return layer->disk_bytes <= chooser->order->task->vm.disk_bytes &&
	       (str_eq(layer->commit, commit) ||
		history_reaches(&chooser->git, commit, layer->commit)) &&
	       history_reaches_modules(chooser->order->checkout, commit, &layer->modules);
}

/*
 * If the user has left the newest layer's branch, or rewritten it, the next layer goes where the
 * two histories part. That commit is likely to outlast the next rewrite too.
 */
static char *find_lasting_commit(const struct chooser *chooser)
{
	const char *own = chooser->choice->own_commit;
	AUTO_FREE char *fork = NULL;

	if (chooser->len == 0 || chooser->is_partial)
		return xstrdup(own);
	fork = history_fork_point(&chooser->git, chooser->layers[0].manifest.commit, own);
	if (!fork || str_eq(fork, chooser->layers[0].manifest.commit) ||
	    history_drift(&chooser->git, fork, own) > PROJECT_LAYER_DRIFT_MAX)
		return xstrdup(own);
	/* A layer is there already, and does not fit. Another would not either. */
	for (size_t i = 0; i < chooser->len; i++)
		if (str_eq(chooser->layers[i].manifest.commit, fork))
			return xstrdup(own);
	return take_ptr(&fork);
}

/*
 * An update always goes on the layer that was built from the image, so that setup need not run
 * again and no chain grows. With no setup, it is not worth it once half of the files differ.
 */
static void plan_update(struct chooser *chooser, const struct stored *drifted)
{
	struct choice *choice = chooser->choice;
	const struct stored *first = drifted;

	for (size_t i = 0; i < chooser->len; i++)
		if (str_eq(chooser->layers[i].id, drifted->manifest.parent))
			first = &chooser->layers[i];
	choice->stored = xstrdup(drifted->id);
	choice->build_at = xstrdup(choice->own_commit);
	if (chooser->order->setup->run.len > 0 ||
	    history_drift(&chooser->git, first->manifest.commit, choice->own_commit) <
		    history_count_files(&chooser->git, choice->own_commit) / 2)
		choice->build_on = xstrdup(first->id);
}

static void choose(struct chooser *chooser)
{
	struct choice *choice = chooser->choice;
	const struct stored *drifted = NULL;

	for (size_t i = 0; i < chooser->len; i++) {
		const struct stored *layer = &chooser->layers[i];

		if (!fits(chooser, &layer->manifest))
			continue;
		if (history_drift(&chooser->git, layer->manifest.commit, choice->own_commit) <=
		    PROJECT_LAYER_DRIFT_MAX) {
			choice->stored = xstrdup(layer->id);
			return;
		}
		drifted = drifted ?: layer;
	}
	if (drifted)
		plan_update(chooser, drifted);
	else if (chooser->order->setup->run.len > 0)
		choice->build_at = xstrdup(choice->own_commit);
	else
		choice->build_at = find_lasting_commit(chooser);
}

/* With no layer, setup must run in the task. But another task's work has to stay within reach. */
static int check_foreign_base(const struct layer_order *order, struct err *err)
{
	AUTO_FREE char *obstacle = task_setup_obstacle(order->setup, order->task);
	const char *base = order->task->base;

	if (!obstacle || order->task->from)
		return 0;
	err_format(err, 0,
		   "a layer is built only from your own commits, and no local branch has %.12s "
		   "or any commit before it",
		   base);
	err_add_line(err, "%s", obstacle);
	return err_hint(err, "If you trust that commit: git branch NAME %.12s", base);
}

int choice_make(const struct layer_order *order, const char *image_id, struct choice *out,
		struct err *err)
{
	AUTO(chooser_free) struct chooser chooser = { .order = order, .choice = out };
	bool has_setup = order->setup->run.len > 0;
	const char *base = order->task->base;

	history_open(order->checkout, &chooser.git);
	if (!base ||
	    (!has_setup && history_count_files(&chooser.git, base) < PROJECT_LAYER_FILES_MIN))
		return 0;
	out->own_commit = history_own_commit(&chooser.git, base);
	if (!out->own_commit)
		return has_setup ? check_foreign_base(order, err) : 0;
	if (make_prefix(&chooser, image_id, err) < 0 || read_layers(&chooser, err) < 0)
		return -1;
	choose(&chooser);
	return 0;
}

void choice_free(struct choice *choice)
{
	free(choice->own_commit);
	free(choice->prefix);
	free(choice->stored);
	free(choice->build_at);
	free(choice->build_on);
	*choice = (struct choice){ 0 };
}
