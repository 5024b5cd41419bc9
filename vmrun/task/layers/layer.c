#include "vmrun/task/layers/layer.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/units.h"
#include "images/recipe/variables.h"
#include "images/store/layout.h"
#include "images/store/stage.h"
#include "vmrun/task/layers/build_vm.h"

/* Raise this when the same step starts to make something else. */
#define LAYER_REVISION 1
#define ID_HASH_LEN 24

/* The guest's file system grows to fill its disk, and never shrinks. */
static uint64_t choose_disk(const struct recipe *recipe, const struct image *base)
{
	uint64_t bytes = recipe->disk_bytes;

	if (bytes == 0 && base->layers.len == 0)
		bytes = MAX(LAYER_DISK_DEFAULT, base->root_bytes + LAYER_DISK_SPARE);
	else if (bytes == 0)
		bytes = LAYER_DISK_DEFAULT;
	return MAX(bytes - bytes % MIB, base->root_bytes);
}

void layer_prepare(struct layer *layer, const struct recipe *recipe, const struct image *base)
{
	bool is_common = layer->step && layer->step->is_common;

	layer->name = recipe->name;
	layer->disk_bytes = choose_disk(recipe, base);
	strv_extend(&layer->env, strv_array(&base->env));
	for (size_t i = 0; !is_common && i < recipe->env.len; i++)
		variables_set(&layer->env, recipe->env.items[i]);
	strv_sort(&layer->env);
	if (!layer->step)
		services_set_all(&layer->services, &recipe->services);
}

/* Each value has its length before it, so that different lists never give the same text. */
static void describe_list(struct buf *text, const char *key, const struct strv *values)
{
	for (size_t i = 0; i < values->len; i++)
		buf_printf(text, "%s %zu %s\n", key, strlen(values->items[i]), values->items[i]);
}

static void describe_service(struct buf *text, const struct service *service)
{
	buf_printf(text, "service %s %" PRIu64 " %zu %s %zu %s\n", service->name,
		   service->timeout_ms, strlen(service->run), service->run, strlen(service->ready),
		   service->ready);
}

void layer_hash(const struct layer *layer, const char *parent_id, char hash[DIGEST_HEX_LEN + 1])
{
	AUTO(buf_free) struct buf text = { 0 };

	buf_printf(&text, "layer %d\nparent %s\n", LAYER_REVISION, parent_id);
	describe_list(&text, "env", &layer->env);
	for (size_t i = 0; i < layer->services.len; i++)
		describe_service(&text, &layer->services.items[i]);
	if (layer->step) {
		describe_list(&text, "arg", &layer->step->argv);
		describe_list(&text, "allow", &layer->step->allow);
		buf_printf(&text, "disk %" PRIu64 "\n", layer->disk_bytes);
		buf_append(&text, buf_str(&layer->step->input), layer->step->input.len);
	}
	digest_hex(text.data, text.len, hash, DIGEST_HEX_LEN);
}

bool layer_is_within(const char *data_dir, const struct recipe *recipe, const struct step *step,
		     const struct image *image)
{
	AUTO_FREE char *dir = layout_path(data_dir, image->id);
	AUTO(manifest_free) struct manifest top = { 0 };
	AUTO(image_free) struct image parent = { 0 };
	AUTO(layer_free) struct layer layer = { .step = step };
	char hash[DIGEST_HEX_LEN + 1];
	struct err ignored;

	if (manifest_read(dir, &top, &ignored) < 0 ||
	    (top.kind != IMAGE_LAYER && top.kind != IMAGE_VARIABLES) ||
	    image_open(data_dir, top.parent, &parent, &ignored) < 0)
		return false;
	layer_prepare(&layer, recipe, &parent);
	layer_hash(&layer, parent.id, hash);
	return str_eq(hash, top.recipe ?: "") || layer_is_within(data_dir, recipe, step, &parent);
}

/* The caller frees it. */
static char *id_prefix(const char *hash)
{
	return xasprintf("layer-%.*s-", ID_HASH_LEN, hash);
}

static void replace_image(struct image *image, const struct image *next)
{
	image_free(image);
	*image = *next;
}

int layer_reuse(const struct build_options *options, const struct layer *layer, struct image *image,
		struct err *err)
{
	char hash[DIGEST_HEX_LEN + 1];
	AUTO_FREE char *prefix = NULL;
	struct image next;
	int found;

	layer_hash(layer, image->id, hash);
	prefix = id_prefix(hash);
	found = image_find_prefix(options->places->data, prefix, &next, err);
	if (found > 0)
		replace_image(image, &next);
	return found;
}

static int publish(const struct stage *stage, const struct layer *layer, const char *hash,
		   const char *disk, struct image *image, struct err *err)
{
	AUTO_FREE char *prefix = id_prefix(hash);
	AUTO(manifest_free)
	struct manifest manifest = {
		.kind = layer->step ? IMAGE_LAYER : IMAGE_VARIABLES,
		.name = xstrdup(layer->name),
		.recipe = xstrdup(hash),
		.step = layer->step ? xstrdup(layer->step->title) : NULL,
		.parent = xstrdup(image->id),
		.disk_bytes = layer->step ? layer->disk_bytes : image->root_bytes,
	};
	struct image next;

	strv_extend(&manifest.env, strv_array(&layer->env));
	services_set_all(&manifest.services, &layer->services);
	if (stage_publish(stage, disk, prefix, &manifest, &next, err) < 0)
		return -1;
	replace_image(image, &next);
	return 0;
}

int layer_build(const struct build_options *options, const struct layer *layer, struct image *image,
		struct err *err)
{
	AUTO(stage_close) struct stage stage = { 0 };
	char hash[DIGEST_HEX_LEN + 1];
	AUTO_FREE char *disk = NULL;
	int found;

	layer_hash(layer, image->id, hash);
	if (stage_open(options->places->data, hash, &stage, err) < 0)
		return -1;
	/* Another process may have built the layer while we waited for the stage's lock. */
	found = layer_reuse(options, layer, image, err);
	if (found != 0)
		return found < 0 ? -1 : 0;
	if (layer->step) {
		disk = build_vm_run_step(options, layer, image, stage.dir, err);
		if (!disk)
			return -1;
	}
	return publish(&stage, layer, hash, disk, image, err);
}

void layer_free(struct layer *layer)
{
	strv_free(&layer->env);
	services_free(&layer->services);
}
