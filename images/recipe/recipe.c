#include "images/recipe/recipe.h"

#include <libgen.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/units.h"
#include "images/recipe/arguments.h"
#include "images/recipe/files.h"
#include "images/recipe/services.h"
#include "images/store/registry_ref.h"

#define DISK_BYTES_MAX (1024 * GIB)

static const char *const keys[] = {
	"name",  "from", "disk", "node",  "packages", "npm",
	"files", "run",  "env",  "allow", "services", NULL,
};

/* Only the folder is resolved, so a symlinked recipe's relative paths start beside the link. */
static char *absolute_path(const char *path, struct err *err)
{
	const char *slash = strrchr(path, '/');
	AUTO_FREE char *dir = slash ? xstrndup(path, (size_t)(slash - path) + 1) : xstrdup(".");
	AUTO_FREE char *real = realpath(dir, NULL);

	if (!real || access(path, F_OK) < 0) {
		err_sys(err, "cannot read the recipe %s", path);
		return NULL;
	}
	return xasprintf("%s/%s", str_eq(real, "/") ? "" : real, slash ? slash + 1 : path);
}

static int parse_name(const struct node *node, const char *name, char **out, struct err *err)
{
	if (node_text(node, &name, err) < 0)
		return -1;
	if (node && node->kind != NODE_NULL && recipe_check_name(name, err) < 0)
		return node_blame(node, err);
	str_replace(out, name);
	return 0;
}

static int parse_from(const struct node *node, const char *dir, char **out, struct err *err)
{
	const char *home = getenv("HOME");
	AUTO_FREE char *path = NULL;
	const char *text = NULL;

	if (node_text(node, &text, err) < 0)
		return -1;
	if (!text)
		return 0;
	if (registry_ref_is(text)) {
		*out = xstrdup(text);
		return registry_ref_check(text, err) < 0 ? node_blame(node, err) : 0;
	}
	if (strchr(text, ':') && !str_ends_with(text, ".yaml") && !str_ends_with(text, ".yml")) {
		err_set(err, "a bare name is never looked up in a container registry");
		err_hint(err, "To fetch it from one, write docker://HOST/NAME.");
		return node_blame(node, err);
	}
	if (!recipe_is_path(text))
		return parse_name(node, NULL, out, err);
	if (home && str_after(text, "~/"))
		path = xasprintf("%s%s", home, text + 1);
	else
		path = text[0] == '/' ? xstrdup(text) : xasprintf("%s/%s", dir, text);
	*out = absolute_path(path, err);
	return *out ? 0 : node_blame(node, err);
}

static int parse_disk(const struct node *node, uint64_t *bytes, struct err *err)
{
	const char *text = NULL;

	if (node_text(node, &text, err) < 0)
		return -1;
	if (!text)
		return 0;
	if (units_parse_size(text, bytes, err) < 0)
		return node_blame(node, err);
	if (*bytes == 0 || *bytes > DISK_BYTES_MAX) {
		err_set(err, "expected a size above 0, and up to %s",
			units_size(DISK_BYTES_MAX).text);
		return node_blame(node, err);
	}
	return 0;
}

/* Each of these checks one item of a list, and appends it to out. */
typedef int add_item_fn(const char *text, struct strv *out, struct err *err);

/* One item can hold several, as they would be pasted from a command line. */
static int add_packages(const char *text, struct strv *out, struct err *err)
{
	AUTO_FREE char *names = xstrdup(text);
	char *rest = names;

	for (char *name; (name = strsep(&rest, " ,\t\n"));) {
		if (!*name)
			continue;
		if (argument_check_package(name, err) < 0)
			return -1;
		strv_push(out, name);
		if (out->len > RECIPE_LIST_MAX)
			break;
	}
	return 0;
}

static int add_npm(const char *text, struct strv *out, struct err *err)
{
	strv_push(out, text);
	return argument_check_npm(text, err);
}

static int add_command(const char *text, struct strv *out, struct err *err)
{
	if (!text[strspn(text, " \t\n")])
		return err_set(err, "the command is empty");
	if (out->len == RECIPE_RUN_MAX) {
		err_set(err, "a recipe may have %d commands, since each is a layer",
			RECIPE_RUN_MAX);
		return err_hint(err, "Put several lines in one item, after '- |'.");
	}
	strv_push(out, text);
	return 0;
}

static int add_variable(const char *text, struct strv *out, struct err *err)
{
	strv_push(out, text);
	return argument_check_variable(text, err);
}

/* The network code checks the rule's syntax later. */
static int add_rule(const char *text, struct strv *out, struct err *err)
{
	strv_push(out, text);
	return *text ? 0 : err_set(err, "the rule is empty");
}

static int add_item(const struct node *item, const char *text, add_item_fn *add, struct strv *out,
		    struct err *err)
{
	if (strlen(text) > RECIPE_ITEM_BYTES_MAX) {
		err_set(err, "an item may have %d bytes", RECIPE_ITEM_BYTES_MAX);
		err_hint(err, "Put long text under 'files'.");
		return node_blame(item, err);
	}
	if (add(text, out, err) < 0)
		return node_blame(item, err);
	if (out->len > RECIPE_LIST_MAX) {
		err_set(err, "the list may have %d items", RECIPE_LIST_MAX);
		return node_blame(item, err);
	}
	return 0;
}

static int parse_list(const struct node *node, add_item_fn *add, struct strv *out, struct err *err)
{
	AUTO(strv_free) struct strv texts = { 0 };

	if (node_texts(node, &texts, err) < 0)
		return -1;
	for (size_t i = 0; node && i < texts.len; i++) {
		const struct node *item = node->kind == NODE_LIST ? &node->items[i] : node;

		if (add_item(item, texts.items[i], add, out, err) < 0)
			return -1;
	}
	return 0;
}

static int parse_env(const struct node *node, struct strv *out, struct err *err)
{
	if (!node || node->kind != NODE_MAP)
		return parse_list(node, add_variable, out, err);
	for (size_t i = 0; i < node->len; i++) {
		const struct node *item = &node->items[i];
		AUTO_FREE char *text = NULL;
		const char *value = NULL;

		if (node_text(item, &value, err) < 0)
			return -1;
		if (strchr(item->key, '=')) {
			err_set(err, "a variable's name cannot contain '='");
			err_hint(err, "Write 'NAME: VALUE', or a list of NAME=VALUE.");
			return node_blame(item, err);
		}
		text = value ? xasprintf("%s=%s", item->key, value) : xstrdup(item->key);
		if (add_item(item, text, add_variable, out, err) < 0)
			return -1;
	}
	return 0;
}

int recipe_parse(const struct node *node, const char *name, const char *dir, struct recipe *out,
		 struct err *err)
{
	AUTO(recipe_free) struct recipe recipe = { 0 };
	AUTO_FREE char *real_dir = realpath(dir, NULL);

	*out = recipe;
	if (!real_dir)
		return err_sys(err, "cannot find the recipe's folder, %s", dir);
	if (node_check_map(node, keys, err) < 0 ||
	    parse_name(node_get(node, "name"), name, &recipe.name, err) < 0 ||
	    parse_from(node_get(node, "from"), real_dir, &recipe.from, err) < 0 ||
	    parse_disk(node_get(node, "disk"), &recipe.disk_bytes, err) < 0 ||
	    node_bool(node_get(node, "node"), &recipe.node, err) < 0 ||
	    parse_list(node_get(node, "packages"), add_packages, &recipe.packages, err) < 0 ||
	    parse_list(node_get(node, "npm"), add_npm, &recipe.npm, err) < 0 ||
	    parse_list(node_get(node, "run"), add_command, &recipe.run, err) < 0 ||
	    parse_list(node_get(node, "allow"), add_rule, &recipe.allow, err) < 0 ||
	    parse_env(node_get(node, "env"), &recipe.env, err) < 0 ||
	    recipe_services_parse(node_get(node, "services"), &recipe.services, err) < 0 ||
	    recipe_files_parse(node_get(node, "files"), real_dir, &recipe, err) < 0)
		return -1;
	recipe.dir = take_ptr(&real_dir);
	*out = recipe;
	recipe = (struct recipe){ 0 };
	return 0;
}

int recipe_parse_file(const char *path, const struct doc *doc, struct recipe *out, struct err *err)
{
	AUTO_FREE char *name = recipe_name_from_path(path);
	AUTO_FREE char *dir = xstrdup(path);

	if (doc->root->kind != NODE_NULL)
		return recipe_parse(doc->root, name, dirname(dir), out, err);
	err_set(err, "the recipe %s is empty", path);
	return err_hint(err, "Add what the image needs, as in 'packages: [make]'.");
}

int recipe_read(const char *path, struct recipe *out, struct err *err)
{
	AUTO(doc_free) struct doc doc = { 0 };

	*out = (struct recipe){ 0 };
	return doc_read(path, &doc, err) < 0 ? -1 : recipe_parse_file(path, &doc, out, err);
}

void recipe_free(struct recipe *recipe)
{
	free(recipe->name);
	free(recipe->dir);
	free(recipe->from);
	strv_free(&recipe->packages);
	strv_free(&recipe->npm);
	recipe_files_free(recipe);
	strv_free(&recipe->run);
	strv_free(&recipe->env);
	strv_free(&recipe->allow);
	strv_free(&recipe->inputs);
	services_free(&recipe->services);
	*recipe = (struct recipe){ 0 };
}
