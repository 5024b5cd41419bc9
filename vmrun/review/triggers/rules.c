#include "vmrun/review/triggers/rules.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/program.h"
#include "common/yaml/doc.h"
#include "vmrun/review/triggers/treepath.h"

#define RULES_FILE "triggers.yaml"
#define ECOSYSTEMS_FOLDER "ecosystems"

static const char *const check_names[CHECK_COUNT + 1] = {
	[CHECK_NONE] = "none",
	[CHECK_PACKAGE_JSON] = "package-json",
	[CHECK_PYPROJECT] = "pyproject",
	[CHECK_DOWNLOAD_HOSTS] = "download-hosts",
	[CHECK_OVERWRITE] = "overwrite",
	[CHECK_GIT_HOOKS] = "git-hooks",
	[CHECK_GIT_SETTINGS] = "git-settings",
	[CHECK_BARE_REPOSITORY] = "bare-repository",
	[CHECK_SUBMODULE] = "submodule",
	[CHECK_SYMLINK] = "symlink",
	[CHECK_CASE] = "case",
	[CHECK_CHARACTERS] = "characters",
	[CHECK_EXECUTABLE] = "executable",
	[CHECK_BINARY] = "binary",
	[CHECK_INCOMPLETE] = "incomplete",
};

/* "example" is read only by the tests. */
static const char *const rule_keys[] = {
	"paths",    "check", "follow",       "removal", "reason",   "example",
	"format",   "keys",  "dependencies", "except",  "commands", "words",
	"versions", "loads", "folders",      "roots",   NULL,
};

static int refuse(const struct node *node, const char *why, struct err *err)
{
	err_format(err, 0, "%s", why);
	return node_blame(node, err);
}

/*
 * Accepts the .gitignore and shell syntax that has a meaning here, and refuses syntax that would
 * silently match nothing.
 */
static int add_path(struct rules *rules, const char *text, const struct rule *rule, struct err *err)
{
	AUTO_FREE char *path = xstrdup(str_after(text, "**/") ?: text);
	AUTO_FREE char *fenced = NULL;
	const char *start = str_after(path, "./") ? path + 1 : path;

	if (str_ends_with(path, "/**"))
		path[strlen(path) - 2] = '\0';
	fenced = xasprintf("/%s/", start);
	if (start[strspn(start, "/")] == '\0' || strstr(fenced, "/../") || strstr(fenced, "/./"))
		return err_set(err, "'%s' is not a path inside a repository", text);
	if (*start == '!')
		return err_set(err, "'%s' is an exception, and rules can only add", text);
	if (strstr(start, "**") || strpbrk(start, "{\\"))
		return err_set(err, "'%s': use only *, ? and [...], with / between names", text);
	patterns_add(&rules->patterns, start, rule);
	return 0;
}

static int add_paths(struct rules *rules, const struct node *node, const struct rule *rule,
		     struct err *err)
{
	AUTO(strv_free) struct strv paths = { 0 };

	if (node_texts(node, &paths, err) < 0)
		return -1;
	for (size_t i = 0; i < paths.len; i++)
		if (add_path(rules, paths.items[i], rule, err) < 0)
			return node_blame(node, err);
	return 0;
}

#define IN_TEXT (1 << FORMAT_TEXT)
#define IN_KEYS (1 << FORMAT_JSON | 1 << FORMAT_TOML | 1 << FORMAT_XML)
#define IN_ANY (IN_TEXT | IN_KEYS | 1 << FORMAT_REQUIREMENTS)

static const struct list {
	const char *name;
	size_t offset;
	int formats;
} lists[] = {
	{ "keys", offsetof(struct schema, keys), IN_KEYS },
	{ "dependencies", offsetof(struct schema, dependencies), IN_KEYS },
	{ "except", offsetof(struct schema, except), IN_KEYS },
	{ "commands", offsetof(struct schema, commands), IN_KEYS },
	{ "words", offsetof(struct schema, words), IN_TEXT },
	{ "versions", offsetof(struct schema, versions), IN_TEXT | IN_KEYS },
	{ "loads", offsetof(struct schema, loads), IN_ANY },
	{ "folders", offsetof(struct schema, folders), IN_ANY },
	{ "roots", offsetof(struct schema, roots), IN_ANY },
};

static struct strv *list_in(struct schema *schema, const struct list *list)
{
	return (struct strv *)((char *)schema + list->offset);
}

static int read_schema(const struct node *node, struct schema *out, struct err *err)
{
	size_t format = FORMAT_TEXT;

	if (node_choice(node_get(node, "format"),
			ARGV("text", "json", "toml", "xml", "requirements"), &format, err) < 0)
		return -1;
	out->format = format;
	for (const struct list *list = lists; list < lists + ARRAY_LEN(lists); list++) {
		const struct node *value = node_get(node, list->name);

		if (value && !(list->formats & 1 << format))
			return refuse(value,
				      list->formats & IN_TEXT
					      ? "this does not go with that format"
					      : "this needs format: json, toml or xml",
				      err);
		if (node_texts(value, list_in(out, list), err) < 0)
			return -1;
	}
	/* A rule that says nothing of which changes count takes them all. */
	if (IN_KEYS & 1 << format && out->keys.len + out->dependencies.len == 0 &&
	    !node_get(node, "check"))
		strv_push(&out->keys, "*");
	return 0;
}

static int read_rule(struct rules *rules, const struct node *node, size_t trigger, struct err *err)
{
	struct rule *rule = xcalloc(1, sizeof(*rule));
	size_t check = CHECK_NONE, follow = FOLLOW_NOTHING;
	const char *reason = NULL;
	const struct node *paths;

	*rule = (struct rule){ .next = rules->all, .trigger = trigger, .schema = &rule->own };
	rules->all = rule;
	if (node->kind != NODE_MAP)
		return add_paths(rules, node, rule, err);
	if (node_check_map(node, rule_keys, err) < 0 || read_schema(node, &rule->own, err) < 0 ||
	    node_choice(node_get(node, "check"), check_names, &check, err) < 0 ||
	    node_choice(node_get(node, "follow"), ARGV("nothing", "commands", "names"), &follow,
			err) < 0 ||
	    node_bool(node_get(node, "removal"), &rule->removal, err) < 0 ||
	    node_text(node_get(node, "reason"), &reason, err) < 0)
		return -1;
	rule->check = check;
	rule->follow =
		follow == FOLLOW_NOTHING && rule->own.commands.len > 0 ? FOLLOW_COMMANDS : follow;
	str_replace(&rule->reason, reason);
	if (!rules->by_check[check])
		rules->by_check[check] = rule;
	if ((check == CHECK_PACKAGE_JSON || check == CHECK_PYPROJECT) && !node_get(node, "format"))
		rule->schema = rules->by_check[check]->schema;

	paths = node_get(node, "paths");
	if (check > CHECK_DOWNLOAD_HOSTS)
		return paths ? refuse(paths, "this check takes no paths", err) : 0;
	return paths ? add_paths(rules, paths, rule, err) : refuse(node, "a rule needs paths", err);
}

static int read_trigger(struct rules *rules, const struct node *node, struct err *err)
{
	size_t trigger = 0;

	while (trigger < rules->triggers.len &&
	       strcasecmp(rules->triggers.items[trigger], node->key) != 0)
		trigger++;
	if (trigger == rules->triggers.len)
		strv_push(&rules->triggers, node->key);
	if (node->kind != NODE_LIST)
		return read_rule(rules, node, trigger, err);
	for (size_t i = 0; i < node->len; i++)
		if (read_rule(rules, &node->items[i], trigger, err) < 0)
			return -1;
	return 0;
}

static int read_document(struct rules *rules, const struct node *root, struct err *err)
{
	AUTO(strv_free) struct strv runners = { 0 };
	const struct node *triggers;

	if (node_check_map(root, ARGV("triggers", "runners", "script_endings", "module_endings"),
			   err) < 0 ||
	    node_texts(node_get(root, "module_endings"), &rules->module_endings, err) < 0 ||
	    node_texts(node_get(root, "runners"), &runners, err) < 0 ||
	    node_texts(node_get(root, "script_endings"), &rules->script_endings, err) < 0)
		return -1;
	for (size_t i = 0; i < runners.len; i++) {
		AUTO_FREE char *folded = treepath_fold(runners.items[i]);

		strset_add(&rules->runners, folded);
	}
	triggers = node_get(root, "triggers");
	if (!triggers || triggers->kind == NODE_NULL)
		return 0;
	if (triggers->kind != NODE_MAP)
		return refuse(triggers, "expected each trigger's name, with its rules below it",
			      err);
	for (size_t i = 0; i < triggers->len; i++)
		if (read_trigger(rules, &triggers->items[i], err) < 0)
			return -1;
	return 0;
}

static int read_file(struct rules *rules, const char *path, struct err *err)
{
	AUTO(doc_free) struct doc doc = { 0 };

	return doc_read(path, &doc, err) < 0 ? -1 : read_document(rules, doc.root, err);
}

static int read_ours(struct rules *rules, struct err *err)
{
	AUTO_FREE char *path = program_libexec(RULES_FILE, err);
	AUTO_FREE char *folder = path ? program_libexec(ECOSYSTEMS_FOLDER, err) : NULL;
	AUTO(strv_free) struct strv names = { 0 };

	if (!folder || read_file(rules, path, err) < 0 || dir_list(folder, &names, err) < 0)
		return -1;
	strv_sort(&names);
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *each = treepath_join(folder, names.items[i]);

		if (str_ends_with(each, ".yaml") && read_file(rules, each, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < CHECK_COUNT; i++)
		if (!rules->by_check[i])
			return err_set(err, "vmrun's own rules lack the check '%s'",
				       check_names[i]);
	return 0;
}

int rules_load(const struct places *places, struct rules *out, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" RULES_FILE, places->config);
	AUTO(doc_free) struct doc doc = { 0 };

	*out = (struct rules){ 0 };
	if (read_ours(out, err) < 0)
		return err_hint(err, "Build or install vmrun again.");
	if (doc_read(path, &doc, err) < 0)
		return err->code == ENOENT ? 0 : -1;
	return read_document(out, doc.root, err);
}

void rules_free(struct rules *rules)
{
	while (rules->all) {
		struct rule *first = rules->all;

		rules->all = first->next;
		for (size_t i = 0; i < ARRAY_LEN(lists); i++)
			strv_free(list_in(&first->own, &lists[i]));
		free(first->reason);
		free(first);
	}
	strv_free(&rules->triggers);
	patterns_free(&rules->patterns);
	strset_free(&rules->runners);
	strv_free(&rules->script_endings);
	strv_free(&rules->module_endings);
}
