#include "images/store/manifest.h"

#include <sys/stat.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "images/store/layout.h"

/* A base image stays in format 1, as the bases that are already stored are. */
#define FORMAT_BASE 1
#define FORMAT 2

static const struct {
	const char *name;
	const char *files[4];
} kinds[] = {
	[IMAGE_BASE] = { "base", { LAYOUT_KERNEL, LAYOUT_INITRAMFS, LAYOUT_ROOT } },
	[IMAGE_IMPORTED] = { "imported", { LAYOUT_ROOT } },
	[IMAGE_LAYER] = { "layer", { LAYOUT_LAYER } },
	[IMAGE_VARIABLES] = { "variables", { NULL } },
	[IMAGE_NIX_CLOSURE] = { "nix-closure", { LAYOUT_NIX_CLOSURE } },
};

const char *const *manifest_files(enum image_kind kind)
{
	return kinds[kind].files;
}

static json_t *measure(const char *dir, enum image_kind kind, struct err *err)
{
	json_auto_t *sizes = json_object();

	for (const char *const *name = manifest_files(kind); *name; name++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, *name);
		struct stat st;

		if (stat(path, &st) < 0) {
			err_sys(err, "cannot find its %s", *name);
			return NULL;
		}
		json_object_set_new(sizes, *name, json_integer(st.st_size));
	}
	return take_ptr(&sizes);
}

static json_t *container_to_json(const struct container_record *record)
{
	return json_pack("{so so so so}", "inputs", record_strings(&record->inputs), "listed",
			 record_strings(&record->listed), "hooks", record_strings(&record->hooks),
			 "ignored", record_strings(&record->ignored));
}

static void container_from_json(const json_t *json, struct container_record *out)
{
	out->is_root = json;
	record_get_strings(json, "inputs", &out->inputs);
	record_get_strings(json, "listed", &out->listed);
	record_get_strings(json, "hooks", &out->hooks);
	record_get_strings(json, "ignored", &out->ignored);
}

int manifest_write(const char *dir, const struct manifest *manifest, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" LAYOUT_MANIFEST, dir);
	json_t *sizes = measure(dir, manifest->kind, err);
	json_auto_t *json = NULL;

	if (!sizes)
		return -1;
	json = json_pack("{so ss? sI so}", "name", record_string(manifest->name), "recipe",
			 manifest->recipe, "built", (json_int_t)time(NULL), "bytes", sizes);
	if (manifest->kind == IMAGE_BASE)
		return record_write(path, FORMAT_BASE, json, err);
	json_object_update_new(
		json, json_pack("{ss ss so so sI}", "kind", kinds[manifest->kind].name, "parent",
				manifest->parent, "step", record_string(manifest->step), "env",
				record_strings(&manifest->env), "disk_bytes",
				(json_int_t)manifest->disk_bytes));
	if (manifest->services.len > 0)
		json_object_set_new(json, "services", services_to_json(&manifest->services));
	if (manifest->container.is_root)
		json_object_set_new(json, "container", container_to_json(&manifest->container));
	if (manifest->project)
		json_object_update_new(json, json_pack("{so ss? so}", "project",
						       record_string(manifest->project), "commit",
						       manifest->commit, "modules",
						       record_strings(&manifest->modules)));
	return record_write(path, FORMAT, json, err);
}

static bool parse_kind(const json_t *value, enum image_kind *kind)
{
	const char *name = json_string_value(value) ?: kinds[IMAGE_BASE].name;

	for (*kind = 0; *kind < ARRAY_LEN(kinds); (*kind)++)
		if (str_eq(name, kinds[*kind].name))
			return true;
	return false;
}

int manifest_read(const char *dir, struct manifest *out, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" LAYOUT_MANIFEST, dir);
	json_auto_t *json = record_read(path, FORMAT, err);
	json_t *sizes = json_object_get(json, "bytes");

	if (!json)
		return -1;
	*out = (struct manifest){
		.name = record_get_string(json, "name"),
		.recipe = record_get_string(json, "recipe"),
		.step = record_get_string(json, "step"),
		.parent = record_get_string(json, "parent"),
		.built_s = json_integer_value(json_object_get(json, "built")),
		.disk_bytes = json_integer_value(json_object_get(sizes, LAYOUT_ROOT)
							 ?: json_object_get(json, "disk_bytes")),
		.file_bytes = json_incref(sizes),
		.project = record_get_string(json, "project"),
		.commit = record_get_string(json, "commit"),
	};
	container_from_json(json_object_get(json, "container"), &out->container);
	record_get_strings(json, "env", &out->env);
	record_get_strings(json, "modules", &out->modules);
	if (parse_kind(json_object_get(json, "kind"), &out->kind) && out->name &&
	    services_from_json(json_object_get(json, "services"), &out->services) &&
	    (out->kind == IMAGE_BASE ? !out->parent : out->parent && layout_is_id(out->parent)))
		return 0;
	manifest_free(out);
	return err_set(err, "%s is damaged", path);
}

int manifest_check(const char *dir, const struct manifest *manifest, struct err *err)
{
	json_auto_t *sizes = measure(dir, manifest->kind, err);

	if (!sizes)
		return -1;
	if (!json_equal(sizes, manifest->file_bytes))
		return err_set(err, "its files have changed since it was built");
	return 0;
}

void manifest_free(struct manifest *manifest)
{
	free(manifest->name);
	free(manifest->recipe);
	free(manifest->step);
	free(manifest->parent);
	strv_free(&manifest->env);
	services_free(&manifest->services);
	json_decref(manifest->file_bytes);
	strv_free(&manifest->container.inputs);
	strv_free(&manifest->container.listed);
	strv_free(&manifest->container.hooks);
	strv_free(&manifest->container.ignored);
	free(manifest->project);
	free(manifest->commit);
	strv_free(&manifest->modules);
	*manifest = (struct manifest){ 0 };
}
