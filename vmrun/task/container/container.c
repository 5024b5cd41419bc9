#include "vmrun/task/container/container.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/program.h"
#include "common/text/say.h"
#include "common/wire/git.h"
#include "images/store/layout.h"
#include "vmrun/task/container/file.h"
#include "vmrun/task/container/make.h"
#include "vmrun/task/container/report.h"
#include "vmrun/task/project_layer/history.h"

#define BUILDER_RECIPE "container/builder.yaml"
#define BUILDER_BASE "docker"
#define ID_HASH_LEN 24
#define IGNORED_NAMED_MAX 20

/* Commands for a container's creation do not say what they read, and mostly install from these. */
static const char *const dependency_files[] = {
	"**/package.json",
	"**/package-lock.json",
	"**/*.lock",
	"**/pnpm-lock.yaml",
	"**/go.mod",
	"**/requirements*.txt",
	"**/pom.xml",
	"**/pyproject.toml",
	NULL,
};

static const struct setting *find_setting(const struct settings *settings,
					  const struct environment_kind *kind)
{
	for (size_t i = settings->len; i-- > 0;)
		if (settings->items[i].key == SETTING_ENVIRONMENT &&
		    environment_is_named(kind, settings->items[i].text))
			return &settings->items[i];
	return NULL;
}

static bool have_same_source(const struct setting *a, const struct setting *b)
{
	return a->is_from_project == b->is_from_project &&
	       !str_after(a->origin, "--") == !str_after(b->origin, "--");
}

/* Of two settings that each make the guest's root, *winner becomes that of the later source. */
static int compete(const struct setting **winner, const struct setting *rival, struct err *err)
{
	if (*winner && have_same_source(*winner, rival)) {
		err_set(err, "%s: '%s' and '%s' each make the guest's whole root", rival->origin,
			(*winner)->text, rival->text);
		return err_hint(err, "Choose one. A recipe with no 'from' can go on top of it.");
	}
	if (!*winner || rival > *winner)
		*winner = rival;
	return 0;
}

/* Leaves *out NULL if the root is an image's. */
static int choose_kind(const struct settings *settings, const struct environment_kind **out,
		       struct err *err)
{
	static const enum environment kinds[] = { ENVIRONMENT_DEVCONTAINER,
						  ENVIRONMENT_DOCKERFILE };
	const struct setting *winner = NULL;

	if (!str_eq(settings->chain.base, IMAGE_DEFAULT))
		winner = settings_last(settings, SETTING_IMAGE);
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
		const struct environment_kind *kind = &environment_kinds[kinds[i]];
		const struct setting *given = find_setting(settings, kind);

		if (!settings->environments.has[kinds[i]])
			continue;
		if (compete(&winner, given, err) < 0)
			return -1;
		if (winner == given)
			*out = kind;
	}
	return 0;
}

static void add_allowed_hosts(const struct settings *settings, struct strv *rules)
{
	for (size_t i = 0; i < settings->len; i++)
		if (settings->items[i].key == SETTING_ALLOW)
			strv_push(rules, settings->items[i].text);
}

/* Leaves the tree empty if the user has no commit. */
static int read_tree(struct container_job *job, struct err *err)
{
	const char *base = job->order->task->base;
	AUTO(git_free) struct git git = { 0 };

	history_open(job->order->checkout, &git);
	job->commit = base ? history_own_commit(&git, base) : NULL;
	return job->commit ? tree_listing_read(&git, job->commit, &job->tree, err) : 0;
}

/* The user's own settings are for all projects, and so for those with no such file too. */
static int do_without(const struct container_job *job, const struct setting *given,
		      const struct err *err)
{
	if (given->is_from_project || str_after(given->origin, "--"))
		return -1;
	if (environment_find_file(job->kind, job->order->checkout->top))
		say("warning: %s", err->text);
	return 0;
}

static int open_builder(struct container_job *job, struct err *err)
{
	AUTO_FREE char *path = program_libexec(BUILDER_RECIPE, err);
	AUTO(recipe_free) struct recipe recipe = { 0 };
	const struct recipe_chain chain = { (char[]){ BUILDER_BASE }, &recipe, 1 };

	if (!path || recipe_read(path, &recipe, err) < 0)
		return -1;
	return build_image_layers(job->options, &chain, (const struct recipe *[]){ NULL },
				  &job->builder, err);
}

/* From all that is known before a build. The allowed hosts are left out, as they are for setup. */
static int make_prefix(struct container_job *job, struct err *err)
{
	AUTO_FREE char *owner = project_layer_owner(job->order);
	AUTO(checkout_shape_free) struct checkout_shape shape = { 0 };
	AUTO(strv_free) struct strv inputs = { 0 };
	AUTO(git_free) struct git git = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	char hash[ID_HASH_LEN + 1];

	history_open(job->order->checkout, &git);
	if (checkout_read_shape(job->order->checkout, &shape, err) < 0 ||
	    history_diff_inputs(&git, "--raw", EMPTY_TREE, job->commit, job->kind->inputs, &inputs,
				err) < 0)
		return -1;
	buf_printf(&text, "%s %s %s\n", job->file, job->builder.id, owner);
	for (size_t i = 0; i < inputs.len; i++)
		buf_append(&text, inputs.items[i], strlen(inputs.items[i]) + 1);
	if (shape.sparse)
		buf_printf(&text, "sparse %d\n%s", shape.sparse_cone,
			   buf_str(&shape.sparse_patterns));
	digest_hex(text.data, text.len, hash, ID_HASH_LEN);
	job->prefix = xasprintf("layer-%s-", hash);
	return 0;
}

static bool fits(const struct container_job *job, const char *id)
{
	AUTO_FREE char *dir = layout_path(job->options->places->data, id);
	AUTO(manifest_free) struct manifest layer = { 0 };
	char hash[DIGEST_HEX_LEN + 1];
	struct err ignored;

	if (manifest_read(dir, &layer, &ignored) < 0)
		return false;
	tree_listing_hash(&job->tree, &layer.container.inputs, &layer.container.listed, hash);
	return str_eq(hash, layer.recipe ?: "") &&
	       layer.disk_bytes <= job->order->task->vm.disk_bytes;
}

/* A damaged layer is passed over, and so replaced. */
static bool open_stored(const struct container_job *job, struct image *out)
{
	const char *data_dir = job->options->places->data;
	AUTO(strv_free) struct strv ids = { 0 };
	struct err ignored;

	layout_list(data_dir, &ids, &ignored);
	for (size_t i = 0; i < ids.len; i++)
		if (str_after(ids.items[i], job->prefix) && fits(job, ids.items[i]) &&
		    image_open(data_dir, ids.items[i], out, &ignored) == 0)
			return true;
	return false;
}

static int find_or_build(struct container_job *job, struct image *out, struct err *err)
{
	/* The stage of the project's layer, since both builds use the same base of the project's.
	 */
	AUTO_FREE char *key = xasprintf("project-%s", job->order->task->project.id);
	AUTO(stage_close) struct stage stage = { 0 };

	if (open_builder(job, err) < 0 || make_prefix(job, err) < 0)
		return -1;
	if (open_stored(job, out))
		return 0;
	if (stage_open(job->options->places->data, key, &stage, err) < 0)
		return -1;
	/* Another launch may have built it while we waited for the stage. */
	return open_stored(job, out) ? 0 : container_make(job, &stage, out, err);
}

int container_use(const struct build_options *options, const struct layer_order *order,
		  struct settings *settings, struct image *out, struct err *err)
{
	AUTO(container_job_free) struct container_job job = { .options = options, .order = order };
	const struct setting *given;

	if (choose_kind(settings, &job.kind, err) < 0)
		return -1;
	if (!job.kind)
		return 0;
	if (read_tree(&job, err) < 0)
		return -1;
	given = find_setting(settings, job.kind);
	job.file = container_find_file(&job.tree, job.kind, given->text, err);
	if (!job.file)
		return do_without(&job, given, err);
	add_allowed_hosts(settings, &job.allow);
	strv_extend(&job.allow, strv_array(&settings->setup.allow));
	if (find_or_build(&job, out, err) < 0)
		return err_wrap(err, "cannot build the environment '%s'", job.kind->name);
	if (!str_eq(job.commit, order->task->base))
		say("the environment is that of %.12s, the nearest commit on a local branch",
		    job.commit);
	/* Recipes that name another base lost to the environment, with that base. */
	if (!str_eq(settings->chain.base, IMAGE_DEFAULT))
		recipe_chain_free(&settings->chain);
	str_replace(&settings->chain.base, out->id);
	return 0;
}

void container_prepare_setup(const struct image *image, struct settings *settings)
{
	AUTO_FREE char *ignored = strv_join_some(&image->ignored, IGNORED_NAMED_MAX);
	AUTO(strv_free) struct strv inputs = { 0 };

	if (image->ignored.len > 0)
		say("ignored in the dev container: %s", ignored);
	if (image->hooks.len == 0)
		return;
	add_allowed_hosts(settings, &settings->setup.allow);
	strv_extend(&inputs, dependency_files);
	for (size_t i = 0; i < image->hooks.len; i++) {
		const char *hook = image->hooks.items[i];
		AUTO_FREE char *title = xasprintf("the dev container's %s", hook);
		AUTO_FREE char *command = xasprintf(CONTAINER_TOOLS "/hook.sh %s", hook);

		setup_add_environment(&settings->setup, title, command, &inputs);
	}
}
