/* package.json, which changes all the time, and mostly in ways that run nothing. */
#include <fnmatch.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/record/record.h"
#include "vmrun/triggers/manifests.h"

#define SCRIPTS_MAX 1000 /* of a file that has more, every script counts */
#define SCRIPT_GLOBS_MAX 100

/* Each has a "pre" and a "post" form too. */
static const char *const lifecycle[] = {
	"install", "uninstall", "prepare",      "prepublish",         "prepublishOnly", "pack",
	"publish", "version",   "dependencies", "pnpm:devPreinstall", "shrinkwrap",
};

static const char *const settings[] = {
	"packageManager", "devEngines",          "lint-staged",      "nano-staged",
	"husky",          "simple-git-hooks",    "pre-commit",       "gitHooks",
	"pnpm",           "trustedDependencies", "dependenciesMeta",
};

static const char *const dependency_lists[] = {
	"dependencies",     "devDependencies", "optionalDependencies",
	"peerDependencies", "overrides",       "resolutions",
};

/* Programs disagree on which of two equal keys counts, so such a file is not understood. */
static json_t *parse(struct cursor text)
{
	struct cursor mark;

	if (text.left >= 3 && memcmp(text.at, "\xef\xbb\xbf", 3) == 0)
		cursor_bytes(&text, 3, &mark);
	if (text.left == 0)
		return json_object();
	return json_loadb(text.at, text.left, JSON_REJECT_DUPLICATES, NULL);
}

static bool same(const json_t *a, const json_t *b)
{
	return a == b || json_equal(a, b);
}

struct reach {
	json_t *scripts;
	json_t *reached;
	size_t globs;
};

static void reach_words(struct reach *reach, const char *command);

static void reach_script(struct reach *reach, const char *name)
{
	static const char *const forms[] = { "", "pre", "post" };

	for (size_t i = 0; i < ARRAY_LEN(forms); i++) {
		AUTO_FREE char *key = xasprintf("%s%s", forms[i], name);
		json_t *script = json_object_get(reach->scripts, key);

		if (!script || json_object_get(reach->reached, key))
			continue;
		json_object_set(reach->reached, key, script);
		reach_words(reach, json_string_value(script) ?: "");
	}
}

/* As in `run-s build:*`. */
static void reach_glob(struct reach *reach, const char *glob)
{
	const char *name;
	json_t *script;

	if (++reach->globs > SCRIPT_GLOBS_MAX)
		return;
	json_object_foreach(reach->scripts, name, script)
		if (fnmatch(glob, name, 0) == 0)
			reach_script(reach, name);
}

/* Package managers and task runners are many, so any word that is a script's name calls it. */
static void reach_words(struct reach *reach, const char *command)
{
	AUTO_FREE char *copy = xstrdup(command);
	char *rest = copy;

	for (const char *word; (word = strsep(&rest, " \t\n\"'`\\;&|(){}[],"));) {
		word = str_after(word, "npm:") ?: word;
		if (*word && strchr(word + 1, '*'))
			reach_glob(reach, word);
		else if (*word)
			reach_script(reach, word);
	}
}

static char *dump_setting(const json_t *package, const char *key)
{
	return json_dumps(json_object_get(package, key), JSON_ENCODE_ANY) ?: xstrdup("");
}

/* The scripts that the one called name leads to or, if name is NULL, those that run unasked. */
static json_t *scripts_reached(const json_t *package, const char *name)
{
	struct reach reach = { json_object_get(package, "scripts"), json_object(), 0 };

	if (json_object_size(reach.scripts) > SCRIPTS_MAX)
		json_object_update(reach.reached, reach.scripts);
	if (name)
		reach_script(&reach, name);
	for (size_t i = 0; !name && i < ARRAY_LEN(lifecycle); i++)
		reach_script(&reach, lifecycle[i]);
	for (size_t i = 0; !name && i < ARRAY_LEN(settings); i++) {
		AUTO_FREE char *setting = dump_setting(package, settings[i]);

		reach_words(&reach, setting);
	}
	if (reach.globs > SCRIPT_GLOBS_MAX)
		json_object_update(reach.reached, reach.scripts);
	return reach.reached;
}

/* The first key whose value in a is not its value in b, or NULL. */
static const char *first_difference(json_t *a, const json_t *b)
{
	const char *key;
	json_t *value;

	json_object_foreach(a, key, value)
		if (!same(value, json_object_get(b, key)))
			return key;
	return NULL;
}

static bool is_from_registry(const char *version)
{
	if (str_after(version, "npm:") || str_after(version, "workspace:") ||
	    str_after(version, "catalog:"))
		return true;
	return !strpbrk(version, ":/\\") && *version != '.' && !strcasestr(version, ".tgz") &&
	       !strcasestr(version, ".tar");
}

/* The first dependency that newly comes from git, a URL or a file. Overrides can be nested. */
static const char *new_outsider(const json_t *old, json_t *new)
{
	const char *name;
	json_t *value;

	json_object_foreach(new, name, value) {
		const json_t *before = json_object_get(old, name);

		if (json_is_string(value)
			    ? !same(before, value) && !is_from_registry(json_string_value(value))
			    : new_outsider(before, value) != NULL)
			return name;
	}
	return NULL;
}

char *manifests_compare_package(struct cursor old_text, struct cursor new_text)
{
	AUTO(json_decref_ptr) json_t *old = parse(old_text);
	AUTO(json_decref_ptr) json_t *new = parse(new_text);
	AUTO(json_decref_ptr) json_t *old_scripts = scripts_reached(old, NULL);
	AUTO(json_decref_ptr) json_t *new_scripts = scripts_reached(new, NULL);
	const char *name;

	if (!json_is_object(old) || !json_is_object(new))
		return xasprintf("%s not valid JSON, or has a key twice",
				 json_is_object(new) ? "was" : "is");
	for (size_t i = 0; i < ARRAY_LEN(settings); i++)
		if (!same(json_object_get(old, settings[i]), json_object_get(new, settings[i])))
			return xasprintf("\"%s\" changed", settings[i]);
	name = first_difference(new_scripts, old_scripts)
		       ?: first_difference(old_scripts, new_scripts);
	if (name)
		return xasprintf("the script \"%s\" changed", name);
	for (size_t i = 0; !name && i < ARRAY_LEN(dependency_lists); i++)
		name = new_outsider(json_object_get(old, dependency_lists[i]),
				    json_object_get(new, dependency_lists[i]));
	return name ? xasprintf("\"%s\" comes from git, a URL or a file", name) : NULL;
}

bool manifests_script_differs(struct cursor old_text, struct cursor new_text, const char *name)
{
	AUTO(json_decref_ptr) json_t *old = parse(old_text);
	AUTO(json_decref_ptr) json_t *new = parse(new_text);
	AUTO(json_decref_ptr) json_t *old_scripts = scripts_reached(old, name);
	AUTO(json_decref_ptr) json_t *new_scripts = scripts_reached(new, name);

	return !same(old_scripts, new_scripts);
}

void manifests_package_commands(struct cursor text, struct buf *out)
{
	AUTO(json_decref_ptr) json_t *package = parse(text);
	AUTO(json_decref_ptr) json_t *scripts = scripts_reached(package, NULL);
	const char *name;
	json_t *script;

	if (!package)
		buf_append(out, text.at, text.left);
	json_object_foreach(scripts, name, script)
		buf_printf(out, "%s\n", json_string_value(script) ?: "");
	for (size_t i = 0; i < ARRAY_LEN(settings); i++) {
		AUTO_FREE char *setting = dump_setting(package, settings[i]);

		buf_printf(out, "%s\n", setting);
	}
}
