/* The scripts of a package.json, and which of them lead to which. */
#include <fnmatch.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "vmrun/review/triggers/manifests.h"

#define SCRIPTS_MAX 1000 /* of a file that has more, every script counts */
#define SCRIPT_GLOBS_MAX 100

/* What installing, building and testing run. Each has a "pre" and a "post" form too. */
static const char *const lifecycle[] = {
	"install",    "uninstall", "prepare", "prepublish",   "prepublishOnly",
	"pack",       "publish",   "version", "dependencies", "pnpm:devPreinstall",
	"shrinkwrap", "build",     "test",
};

static const char *const script_runners[] = {
	"*npm*", "*yarn*", "bun", "nr",    "run",          "run-*",
	"--run", "turbo",  "nx",  "lerna", "concurrently", NULL,
};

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

/* A plain word calls a script only after a runner: `karma start` is not `npm start`. */
static void reach_words(struct reach *reach, const char *command)
{
	AUTO_FREE char *copy = xstrdup(command);
	char *rest = copy;
	bool after_runner = false;

	for (const char *word; (word = strsep(&rest, " \t\n\"'`\\;&|(){}[],"));) {
		after_runner = after_runner || patterns_match_word(word, script_runners);
		if (!after_runner && !strchr(word, ':'))
			continue;
		word = str_after(word, "npm:") ?: word;
		if (*word && strchr(word + 1, '*'))
			reach_glob(reach, word);
		else if (*word)
			reach_script(reach, word);
	}
}

/* The scripts with these names, those that the commands name, and all that they lead to. */
static json_t *scripts_reached(const json_t *package, const char *const *names, size_t len,
			       const char *commands)
{
	struct reach reach = { json_object_get(package, "scripts"), json_object(), 0 };
	AUTO_FREE char *run = xasprintf("run %s", commands);

	if (json_object_size(reach.scripts) > SCRIPTS_MAX)
		json_object_update(reach.reached, reach.scripts);
	for (size_t i = 0; i < len; i++)
		reach_script(&reach, names[i]);
	/* A hook's settings may name a script with no runner before it. */
	reach_words(&reach, run);
	if (reach.globs > SCRIPT_GLOBS_MAX)
		json_object_update(reach.reached, reach.scripts);
	return reach.reached;
}

bool package_scripts_differ(struct cursor old_text, struct cursor new_text, const char *name)
{
	AUTO(json_decref_ptr) json_t *old = document_parse(FORMAT_JSON, old_text);
	AUTO(json_decref_ptr) json_t *new = document_parse(FORMAT_JSON, new_text);
	AUTO(json_decref_ptr) json_t *old_scripts = scripts_reached(old, &name, 1, "");
	AUTO(json_decref_ptr) json_t *new_scripts = scripts_reached(new, &name, 1, "");

	return !json_equal(old_scripts, new_scripts);
}

void package_scripts_add(json_t *package, struct buf *commands)
{
	AUTO(json_decref_ptr)
	json_t *scripts =
		scripts_reached(package, lifecycle, ARRAY_LEN(lifecycle), buf_str(commands));
	const char *name;
	json_t *script;

	json_object_foreach(scripts, name, script)
		document_list(script, commands);
}
