#include "vmrun/task/launch/away/build_inputs.h"

#include "common/base/alloc.h"
#include "common/wire/guest.h"
#include "images/recipe/files.h"
#include "vmrun/state/store/fields.h"

/* clang-format off */
static const struct field recipe_fields[] = {
	FIELD(recipe, name, TEXT),
	FIELD(recipe, disk_bytes, NUMBER),
	FIELD(recipe, node, FLAG),
	FIELD(recipe, packages, LIST),
	FIELD(recipe, npm, LIST),
	FIELD(recipe, run, LIST),
	FIELD(recipe, env, LIST),
	FIELD(recipe, allow, LIST),
	{ 0 },
};

static const struct field setting_fields[] = {
	FIELD(setting, text, TEXT),
	FIELD(setting, number, NUMBER),
	FIELD(setting, origin, TEXT),
	FIELD(setting, is_from_project, FLAG),
	{ 0 },
};

static const struct field settings_fields[] = {
	FIELD(settings, setup.run, LIST),
	FIELD(settings, setup.inputs, LIST),
	FIELD(settings, setup.allow, LIST),
	FIELD(settings, setup.environments, LIST),
	FIELD(settings, chain.base, TEXT),
	FIELD(settings, userdata.upgrade, LIST),
	FIELD(settings, userdata.packages, LIST),
	{ 0 },
};
/* clang-format on */

static json_t *write_file(const struct recipe_file *file)
{
	json_t *members = json_array();

	for (size_t i = 0; i < file->member_count; i++) {
		const struct recipe_member *member = &file->members[i];

		json_array_append_new(members,
				      json_pack("{so si so}", "path", record_string(member->path),
						"mode", (int)member->mode, "content",
						record_bytes(&member->content)));
	}
	return json_pack("{so so}", "owner", record_string(file->owner), "members", members);
}

static bool read_file(const json_t *json, struct recipe_file *file)
{
	const json_t *members = json_object_get(json, "members");

	file->owner = record_get_string(json, "owner");
	file->members = xcalloc(json_array_size(members) + 1, sizeof(*file->members));
	while (file->member_count < json_array_size(members)) {
		const json_t *item = json_array_get(members, file->member_count);
		struct recipe_member *member = &file->members[file->member_count++];

		member->path = record_get_string(item, "path");
		member->mode = json_integer_value(json_object_get(item, "mode"));
		if (!member->path || !record_get_bytes(item, "content", &member->content))
			return false;
	}
	return file->member_count > 0;
}

json_t *build_inputs_write_recipe(const struct recipe *recipe)
{
	json_t *files = json_array();
	json_t *json = json_pack("{so so}", "files", files, "services",
				 services_to_json(&recipe->services));

	fields_to_json(recipe_fields, recipe, json);
	for (size_t i = 0; i < recipe->file_count; i++)
		json_array_append_new(files, write_file(&recipe->files[i]));
	return json;
}

bool build_inputs_read_recipe(const json_t *json, struct recipe *out)
{
	const json_t *files = json_object_get(json, "files");

	fields_from_json(recipe_fields, json, out);
	out->files = xcalloc(json_array_size(files) + 1, sizeof(*out->files));
	for (size_t i = 0; i < json_array_size(files); i++)
		if (!read_file(json_array_get(files, i), &out->files[out->file_count++]))
			return false;
	return out->name && services_from_json(json_object_get(json, "services"), &out->services);
}

/* The task's record has what the others came to, and many of them name the user's own things. */
static bool matters_to_host(enum setting_key key)
{
	switch (key) {
	case SETTING_IMAGE:
	case SETTING_ENVIRONMENT:
	case SETTING_CPUS:
	case SETTING_MEMORY:
	case SETTING_DISK:
	case SETTING_ACCEL:
	case SETTING_ALLOW:
	case SETTING_STANDBY:
		return true;
	default:
		return false;
	}
}

static json_t *write_values(const struct settings *settings)
{
	json_t *values = json_array();

	for (const struct setting *item = settings->items; item < settings->items + settings->len;
	     item++) {
		json_t *value;

		if (!matters_to_host(item->key))
			continue;
		value = json_pack("{ss}", "key", setting_kinds[item->key].name);
		fields_to_json(setting_fields, item, value);
		json_array_append_new(values, value);
	}
	return values;
}

static bool read_values(const json_t *values, struct settings *out)
{
	out->items = xcalloc(json_array_size(values) + 1, sizeof(*out->items));
	while (out->len < json_array_size(values)) {
		const json_t *value = json_array_get(values, out->len);
		struct setting *item = &out->items[out->len++];

		item->key =
			setting_find_key(json_string_value(json_object_get(value, "key")) ?: "");
		fields_from_json(setting_fields, value, item);
		if (!matters_to_host(item->key) || !item->text || !item->origin)
			return false;
	}
	return true;
}

static json_t *write_environments(const struct environments *chosen)
{
	json_t *names = json_array();

	for (enum environment kind = 0; kind < ENVIRONMENT_COUNT; kind++)
		if (chosen->has[kind])
			json_array_append_new(names, json_string(environment_kinds[kind].name));
	return names;
}

static bool read_environments(const json_t *names, struct environments *out)
{
	struct err ignored;

	for (size_t i = 0; i < json_array_size(names); i++)
		if (environments_add(out, json_string_value(json_array_get(names, i)) ?: "",
				     &ignored) < 0)
			return false;
	return true;
}

json_t *build_inputs_write_settings(const struct settings *settings)
{
	json_t *recipes = json_array();
	json_t *json =
		json_pack("{so so so so sI}", "values", write_values(settings), "environments",
			  write_environments(&settings->environments), "recipes", recipes,
			  "user_data", record_bytes(&settings->userdata.request.body),
			  "environment_inputs", (json_int_t)settings->setup.environment_inputs);

	fields_to_json(settings_fields, settings, json);
	for (size_t i = 0; i < settings->chain.len; i++)
		json_array_append_new(recipes,
				      build_inputs_write_recipe(&settings->chain.recipes[i]));
	return json;
}

bool build_inputs_read_settings(const json_t *json, struct settings *out)
{
	const json_t *recipes = json_object_get(json, "recipes");
	struct recipe_chain *chain = &out->chain;

	fields_from_json(settings_fields, json, out);
	out->setup.environment_inputs =
		json_integer_value(json_object_get(json, "environment_inputs"));
	out->userdata.request.type = GUEST_USER_DATA;
	chain->recipes = xcalloc(json_array_size(recipes) + 1, sizeof(*chain->recipes));
	for (size_t i = 0; i < json_array_size(recipes); i++)
		if (!build_inputs_read_recipe(json_array_get(recipes, i),
					      &chain->recipes[chain->len++]))
			return false;
	return read_values(json_object_get(json, "values"), out) &&
	       read_environments(json_object_get(json, "environments"), &out->environments) &&
	       record_get_bytes(json, "user_data", &out->userdata.request.body) &&
	       out->setup.environment_inputs <= out->setup.inputs.len &&
	       out->setup.environments.len <= out->setup.run.len;
}
