#include "vmrun/task/settings/settings.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "common/yaml/doc.h"
#include "vmrun/task/settings/secret_definition.h"

#define TRUST_HINT "To see what it asks for and approve it, run in that folder: vmrun trust"

/* Options of `run` that make sense for a single launch only, and so are not settings. */
static const char *const per_launch[] = { "name",   "repo", "base",   "dirty",       "from",
					  "detach", "rm",   "prompt", "prompt-file", "no-key" };

static int add(struct settings *settings, enum setting_key key, const char *text,
	       const char *origin, const struct setting_source *source, struct err *err)
{
	struct setting value = { .key = key,
				 .is_from_project = source->is_checkout,
				 .source = source };

	if (settings->len == SETTINGS_VALUES_MAX)
		return err_set(err, "%s: the settings can hold at most %d values", origin,
			       SETTINGS_VALUES_MAX);
	value.text = xstrdup(text);
	if (setting_kinds[key].parse(&value, err) < 0) {
		free(value.text);
		return err_wrap(err, "%s", origin);
	}
	value.source = NULL;
	value.origin = xstrdup(origin);
	settings->items = xreallocarray(settings->items, settings->len + 1, sizeof(value));
	settings->items[settings->len++] = value;
	if (key == SETTING_ENVIRONMENT)
		return environments_add(&settings->environments, text, err);
	if (key == SETTING_IMAGE)
		recipe_chain_free(&settings->chain);
	if (key == SETTING_USER_DATA) {
		userdata_free(&settings->userdata);
		settings->userdata = (struct userdata){ 0 };
	}
	return 0;
}

int settings_add_option(struct settings *settings, const char *name, const char *text,
			struct err *err)
{
	enum setting_key key = setting_find_option(name);
	AUTO_FREE char *origin = xasprintf("--%s", name);

	if (key == SETTING_KEY_COUNT)
		return 0;
	return add(settings, key, text, origin, &(struct setting_source){ 0 }, err);
}

int settings_check_option(const char *name, const char *text, struct err *err)
{
	AUTO(settings_free) struct settings unused = { 0 };

	return settings_add_option(&unused, name, text, err);
}

static char *origin_of(const struct node *node, enum setting_key key)
{
	return xasprintf("%s:%zu: %s", node->file, node->line, setting_kinds[key].name);
}

/* A null value sets nothing. */
static int add_scalar(struct settings *settings, enum setting_key key, const struct node *node,
		      const struct setting_source *source, struct err *err)
{
	AUTO_FREE char *origin = origin_of(node, key);
	const char *text = NULL;

	if (node_text(node, &text, err) < 0)
		return -1;
	return text ? add(settings, key, text, origin, source, err) : 0;
}

/* Adds "NAME: VALUE" as NAME=VALUE. "NAME:" is the user's own variable, or sets no limit. */
static int add_pair(struct settings *settings, enum setting_key key, const struct node *node,
		    const struct setting_source *source, struct err *err)
{
	AUTO_FREE char *origin = origin_of(node, key);
	AUTO_FREE char *pair = NULL;
	const char *text = NULL;

	if (key == SETTING_ENV && setting_check_variable(node->key, strlen(node->key), err) < 0)
		return err_wrap(err, "%s", origin);
	if (node_text(node, &text, err) < 0)
		return -1;
	pair = text ? xasprintf("%s=%s", node->key, text) : xstrdup(node->key);
	return text || key == SETTING_ENV ? add(settings, key, pair, origin, source, err) : 0;
}

int settings_add_entry(struct settings *settings, const struct node *node,
		       const struct setting_source *source, struct err *err)
{
	enum setting_key key = setting_find_key(node->key);
	const struct setting_kind *kind = &setting_kinds[key];
	bool is_map = kind->takes_map && node->kind == NODE_MAP;
	AUTO(strv_free) struct strv checked = { 0 };

	if (setting_check_source(kind, source, err) < 0)
		return node_blame(node, err);
	if (key == SETTING_SETUP)
		return setup_read(node, &settings->setup, err);
	if (key == SETTING_MACHINES)
		return machines_read(node, &settings->machines, err);
	if (key == SETTING_SECRETS)
		return secret_define_all(node, source, &settings->secrets, err);
	if (!is_map && (!kind->is_list || node->kind != NODE_LIST))
		return add_scalar(settings, key, node, source, err);
	/* Refuses a null item: a bare ~ in a list was probably meant as the home folder. */
	if (!is_map && node_texts(node, &checked, err) < 0)
		return -1;
	for (size_t i = 0; i < node->len; i++)
		if ((is_map ? add_pair : add_scalar)(settings, key, &node->items[i], source, err) <
		    0)
			return -1;
	return 0;
}

static int check_keys(const struct node *root, struct err *err)
{
	const char *names[SETTING_KEY_COUNT + 1] = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(per_launch); i++) {
		const struct node *node = node_get(root, per_launch[i]);

		if (!node)
			continue;
		err_format(err, 0, "this belongs to one launch, so a file cannot set it");
		err_add_line(err, "Remove it, and give it as: vmrun run --%s", node->key);
		return node_blame(node, err);
	}
	for (size_t i = 0; i < SETTING_KEY_COUNT; i++)
		names[i] = setting_kinds[i].name;
	return node_check_map(root, names, err);
}

/* root must have passed check_keys(). */
static int add_entries(struct settings *settings, const struct node *root,
		       const struct setting_source *source, struct err *err)
{
	const struct node *setup = node_get(root, setting_kinds[SETTING_SETUP].name);

	for (size_t i = 0; root->kind == NODE_MAP && i < root->len; i++)
		if (settings_add_entry(settings, &root->items[i], source, err) < 0)
			return -1;
	if (setup && !settings->environments.is_given)
		return setup_need_command(setup, &settings->setup, err);
	return 0;
}

/* If the file were ignored in silence, the user would believe that its `hide` is in force. */
int settings_allow_missing(const char *yaml_path, const struct err *err)
{
	AUTO_FREE char *path =
		xasprintf("%.*syml", (int)(strlen(yaml_path) - strlen("yaml")), yaml_path);

	if (err->code != ENOENT)
		return -1;
	if (file_exists(path))
		say("warning: %s is not read; rename it to end in .yaml", path);
	return 0;
}

int settings_add_user_file(struct settings *settings, const struct places *places, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" PLACES_SETTINGS_FILE, places->config);
	AUTO(doc_free) struct doc doc = { 0 };

	if (doc_read(path, &doc, err) < 0)
		return settings_allow_missing(path, err);
	if (check_keys(doc.root, err) < 0)
		return -1;
	return add_entries(settings, doc.root, &(struct setting_source){ .dir = places->config },
			   err);
}

static int add_project_entries(struct settings *settings, const struct project_file *file,
			       struct err *err)
{
	return add_entries(settings, file->doc.root,
			   &(struct setting_source){ .dir = file->dir, .is_checkout = true }, err);
}

/* Reads the image and user-data, if still unread. With covered, only those that a project names. */
static int read_referenced(struct settings *settings, struct referenced_files *covered,
			   struct err *err)
{
	const struct setting *image = settings_last(settings, SETTING_IMAGE);
	const struct setting *data = settings_last(settings, SETTING_USER_DATA);

	if (image && (!covered || image->is_from_project) && !settings->chain.base &&
	    referenced_read_image(image->text, &settings->chain, covered, err) < 0)
		return err_wrap(err, "%s", image->origin);
	if (data && (!covered || data->is_from_project) && !settings->userdata.request.type &&
	    referenced_read_user_data(data->text, &settings->userdata, covered, err) < 0)
		return err_wrap(err, "%s", data->origin);
	return 0;
}

int settings_read_referenced(struct settings *settings, struct err *err)
{
	if (!settings_last(settings, SETTING_IMAGE))
		str_replace(&settings->chain.base, settings_text(settings, SETTING_IMAGE));
	return read_referenced(settings, NULL, err);
}

int settings_preview(struct settings *settings, struct project_file *file, struct err *err)
{
	if (check_keys(file->doc.root, err) < 0 || add_project_entries(settings, file, err) < 0)
		return -1;
	return read_referenced(settings, &file->referenced, err);
}

/* Checks the parsed tree and not the text, so that merge keys and aliases cannot hide a key. */
static int check_trust(const struct places *places, struct project_file *file, struct err *err)
{
	const struct node *root = file->doc.root;
	AUTO(buf_free) struct buf keys = { 0 };
	enum trust trust;
	size_t line = 0;

	for (size_t i = 0; root->kind == NODE_MAP && i < root->len; i++) {
		const struct node *node = &root->items[i];
		enum setting_key key = setting_find_key(node->key);

		if (setting_is_harmless(key, node->kind == NODE_TEXT ? node->text : NULL))
			continue;
		buf_printf(&keys, "%s'%s'%s", keys.len ? ", " : "", node->key,
			   key == SETTING_IMAGE ? " to a recipe, a registry's image or an id" : "");
		line = line ?: node->line;
	}
	if (keys.len == 0)
		return 0;
	if (trust_check(places, file, &trust, err) < 0)
		return -1;
	if (trust == TRUST_CURRENT)
		return 0;
	err_format(err, 0, "%s:%zu: this file %s, so it may not set %s", file->path, line,
		   trust == TRUST_CHANGED ? "has changed since you trusted it" : "is not trusted",
		   keys.data);
	return err_hint(err, TRUST_HINT);
}

static int check_referenced_trust(const struct places *places, struct project_file *file,
				  struct err *err)
{
	enum trust trust = TRUST_CURRENT;
	size_t i = 0;

	if (file->referenced.len > 0 && trust_check(places, file, &trust, err) < 0)
		return -1;
	if (trust == TRUST_CURRENT)
		return 0;
	while (i + 1 < file->referenced.len && file->referenced.items[i].approved)
		i++;
	err_format(err, 0, "%s%s has changed since you trusted %s",
		   file->referenced.items[i].role == REFERENCED_INPUTS ? "a file copied in by "
								       : "",
		   file->referenced.items[i].path, file->path);
	return err_hint(err, TRUST_HINT);
}

static int add_both_files(struct settings *settings, const struct places *places, const char *repo,
			  struct project_file *file, struct err *err)
{
	if (settings_add_user_file(settings, places, err) < 0)
		return -1;
	if (project_file_read(repo, file, err) < 0)
		return settings_allow_missing(file->path, err);
	if (check_keys(file->doc.root, err) < 0 || check_trust(places, file, err) < 0)
		return -1;
	return add_project_entries(settings, file, err);
}

int settings_load_values(struct settings *settings, const struct places *places, const char *repo,
			 struct err *err)
{
	AUTO(project_file_free) struct project_file file = { 0 };

	return add_both_files(settings, places, repo, &file, err);
}

int settings_load(struct settings *settings, const struct places *places, const char *repo,
		  struct err *err)
{
	AUTO(project_file_free) struct project_file file = { 0 };

	if (add_both_files(settings, places, repo, &file, err) < 0 ||
	    read_referenced(settings, &file.referenced, err) < 0)
		return -1;
	return check_referenced_trust(places, &file, err);
}

const struct setting *settings_last(const struct settings *settings, enum setting_key key)
{
	for (size_t i = settings->len; i-- > 0;)
		if (settings->items[i].key == key)
			return &settings->items[i];
	return NULL;
}

const char *settings_text(const struct settings *settings, enum setting_key key)
{
	const struct setting *given = settings_last(settings, key);

	return given ? given->text : setting_kinds[key].default_text;
}

uint64_t settings_number(const struct settings *settings, enum setting_key key)
{
	const struct setting *given = settings_last(settings, key);
	struct setting fallback = { .key = key, .source = &(struct setting_source){ .dir = "" } };
	struct err ignored;

	if (given || !setting_kinds[key].default_text)
		return given ? given->number : 0;
	fallback.text = xstrdup(setting_kinds[key].default_text);
	setting_kinds[key].parse(&fallback, &ignored);
	free(fallback.text);
	return fallback.number;
}

bool settings_has(const struct settings *settings, enum setting_key key, const char *text)
{
	for (size_t i = 0; i < settings->len; i++)
		if (settings->items[i].key == key && str_eq(settings->items[i].text, text))
			return true;
	return false;
}

void settings_free(struct settings *settings)
{
	for (size_t i = 0; i < settings->len; i++) {
		free(settings->items[i].text);
		free(settings->items[i].origin);
	}
	free(settings->items);
	secret_list_free(&settings->secrets);
	setup_free(&settings->setup);
	machines_free(&settings->machines);
	recipe_chain_free(&settings->chain);
	userdata_free(&settings->userdata);
	*settings = (struct settings){ 0 };
}
