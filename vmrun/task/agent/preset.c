#include "vmrun/task/agent/preset.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/program.h"

#define PRESETS_DIR "agents"
#define EXTENSION ".yaml"
#define PROMPT_MARK "{prompt}"

enum {
	OWN,
	SHIPPED,
	SOURCE_COUNT
};

/* A folder of presets, and its file for one agent. */
struct source {
	char *dir;
	struct doc doc; /* with no root if there is none */
};

struct sources {
	struct source items[SOURCE_COUNT]; /* the first that has a key decides it */
};

static void sources_free(struct sources *sources)
{
	for (size_t i = 0; i < SOURCE_COUNT; i++) {
		free(sources->items[i].dir);
		doc_free(&sources->items[i].doc);
	}
}

/* It is for whoever reads the file. */
static int read_description(const struct node *node, const char *dir, struct preset *out,
			    struct err *err)
{
	const char *text = NULL;

	(void)dir;
	(void)out;
	return node_text(node, &text, err);
}

static int read_image(const struct node *node, const char *dir, struct preset *out, struct err *err)
{
	const struct node *from = node_get(node, "from");

	if (node->kind == NODE_NULL)
		return 0;
	if (from || node->kind == NODE_TEXT) {
		err_format(err, 0, "a preset goes on top of the project's image, and names none");
		err_add_line(err, "Give only what to add, such as 'npm' and 'files'. Choose the "
				  "image with --image.");
		return node_blame(from ?: node, err);
	}
	out->has_recipe = true;
	return referenced_parse_recipe(node, out->name, dir, &out->recipe, err);
}

static int check_command(const struct node *node, const struct strv *argv, bool takes_prompt,
			 struct err *err)
{
	if (node->kind == NODE_TEXT && strchr(node->text, ' ')) {
		err_format(err, 0, "expected a list of words, since no shell reads it");
		return err_hint(err, "Write it like this: [agent, --flag%s]",
				takes_prompt ? ", \"" PROMPT_MARK "\"" : "");
	}
	if (!*argv->items[0] || str_eq(argv->items[0], PROMPT_MARK))
		return err_set(err, "the first word must name a program");
	if (strv_contains(argv, PROMPT_MARK) == takes_prompt)
		return 0;
	if (!takes_prompt)
		return err_set(err, "only 'unattended' gets a " PROMPT_MARK);
	err_format(err, 0, "no word is exactly " PROMPT_MARK);
	return err_hint(err, "Add \"" PROMPT_MARK "\" as an item of its own. A script can take it "
			     "as \"$1\".");
}

static int read_command(const struct node *node, bool takes_prompt, struct strv *argv,
			struct err *err)
{
	if (node_texts(node, argv, err) < 0)
		return -1;
	if (argv->len > 0 && check_command(node, argv, takes_prompt, err) < 0)
		return node_blame(node, err);
	return 0;
}

static int read_interactive(const struct node *node, const char *dir, struct preset *out,
			    struct err *err)
{
	(void)dir;
	return read_command(node, false, &out->interactive, err);
}

static int read_unattended(const struct node *node, const char *dir, struct preset *out,
			   struct err *err)
{
	(void)dir;
	return read_command(node, true, &out->unattended, err);
}

static int read_setting(const struct node *node, const char *dir, struct preset *out,
			struct err *err)
{
	return settings_add_entry(&out->settings, node, &(struct setting_source){ .dir = dir },
				  err);
}

static const struct key {
	const char *name;
	int (*read)(const struct node *node, const char *dir, struct preset *out, struct err *err);
} keys[] = {
	{ "description", read_description }, { "image", read_image },
	{ "interactive", read_interactive }, { "unattended", read_unattended },
	{ "allow", read_setting },           { "env", read_setting },
	{ "secret", read_setting },          { "secrets", read_setting },
};

static int read_source(struct source *source, const char *name, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s" EXTENSION, source->dir, name);
	const char *names[ARRAY_LEN(keys) + 1] = { 0 };

	if (doc_read(path, &source->doc, err) < 0) {
		if (err->code != ENOENT)
			return -1;
		settings_warn_of_yml(path);
		return 0;
	}
	for (size_t i = 0; i < ARRAY_LEN(keys); i++)
		names[i] = keys[i].name;
	return node_check_map(source->doc.root, names, err);
}

static int read_key(const struct sources *sources, const struct key *key, struct preset *out,
		    struct err *err)
{
	for (size_t i = 0; i < SOURCE_COUNT; i++) {
		const struct node *node = node_get(sources->items[i].doc.root, key->name);

		if (node)
			return key->read(node, sources->items[i].dir, out, err);
	}
	return 0;
}

static int sources_locate(struct sources *sources, const struct places *places, struct err *err)
{
	sources->items[OWN].dir = xasprintf("%s/" PRESETS_DIR, places->config);
	sources->items[SHIPPED].dir = program_libexec(PRESETS_DIR, err);
	return sources->items[SHIPPED].dir ? 0 : -1;
}

int preset_list(const struct places *places, struct strv *names, struct err *err)
{
	AUTO(sources_free) struct sources sources = { 0 };
	AUTO(strv_free) struct strv files = { 0 };

	if (sources_locate(&sources, places, err) < 0 ||
	    dir_list(sources.items[OWN].dir, &files, err) < 0 ||
	    dir_list(sources.items[SHIPPED].dir, &files, err) < 0)
		return -1;
	for (size_t i = 0; i < files.len; i++) {
		const char *file = files.items[i];

		if (str_ends_with(file, EXTENSION) && (i == 0 || !str_eq(file, files.items[i - 1])))
			strv_push_owned(names, xstrndup(file, strlen(file) - strlen(EXTENSION)));
	}
	return 0;
}

static int no_such_agent(const struct places *places, const char *name, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	AUTO_FREE char *known = NULL;

	if (preset_list(places, &names, err) < 0)
		return -1;
	known = strv_join(&names, ", ");
	err_format(err, ENOENT, "there is no agent '%s'; the known ones are: %s", name, known);
	return err_hint(err, "To add it, write %s/" PRESETS_DIR "/%s" EXTENSION, places->config,
			name);
}

int preset_read(const struct places *places, const char *name, struct preset *out, struct err *err)
{
	AUTO(sources_free) struct sources sources = { 0 };
	struct source *own = &sources.items[OWN];
	struct source *shipped = &sources.items[SHIPPED];

	if (sources_locate(&sources, places, err) < 0 || setting_check_agent_name(name, err) < 0 ||
	    read_source(own, name, err) < 0 || read_source(shipped, name, err) < 0)
		return -1;
	if (!own->doc.root && !shipped->doc.root)
		return no_such_agent(places, name, err);
	out->name = xstrdup(name);
	for (size_t i = 0; i < ARRAY_LEN(keys); i++)
		if (read_key(&sources, &keys[i], out, err) < 0)
			return -1;
	return 0;
}

/* A space keeps a prompt from passing for an option, or for "-", which means standard input. */
static char *as_word(const char *prompt, const char *previous)
{
	bool is_plain = *prompt != '-' || (str_eq(previous, "--") && prompt[1]);

	return xasprintf("%s%s", is_plain ? "" : " ", prompt);
}

int preset_command(const struct preset *preset, const char *prompt, struct strv *argv,
		   struct err *err)
{
	const struct strv *words = prompt ? &preset->unattended : &preset->interactive;

	if (words->len == 0) {
		err_format(err, 0, "the preset of the agent '%s' has no '%s' command", preset->name,
			   prompt ? "unattended" : "interactive");
		return err_hint(err, "Add one, %s, or give a command after '--'.",
				prompt ? "leave the prompt out" : "give --prompt");
	}
	for (size_t i = 0; i < words->len; i++)
		if (prompt && i > 0 && str_eq(words->items[i], PROMPT_MARK))
			strv_push_owned(argv, as_word(prompt, words->items[i - 1]));
		else
			strv_push(argv, words->items[i]);
	return 0;
}

void preset_free(struct preset *preset)
{
	free(preset->name);
	recipe_free(&preset->recipe);
	strv_free(&preset->interactive);
	strv_free(&preset->unattended);
	settings_free(&preset->settings);
	*preset = (struct preset){ 0 };
}
