#include "vmrun/task/agent/preset.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/program.h"
#include "vmrun/task/agent/boot_files.h"
#include "vmrun/task/agent/prompt.h"

#define PRESETS_DIR "agents"
#define EXTENSION ".yaml"
#define PROMPT_MARK "{prompt}"

/* The last four are settings. */
static const char *const keys[] = { "description", "bracketed-paste", "image",      "interactive",
				    "unattended",  "continue",        "boot-files", "allow",
				    "env",         "secret",          "secrets",    NULL };

/* A folder of presets, and its file for the agent that is being read. */
struct preset_file {
	char *dir;
	struct doc doc; /* has no root if there is no such file */
};

struct preset_files {
	struct preset_file own; /* each key that it has replaces the shipped file's */
	struct preset_file shipped;
};

static void preset_files_free(struct preset_files *files)
{
	free(files->own.dir);
	free(files->shipped.dir);
	doc_free(&files->own.doc);
	doc_free(&files->shipped.doc);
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
		return err_set(err, "only 'unattended' and 'continue' get a " PROMPT_MARK);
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

static int read_file(struct preset_file *file, const char *name, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s" EXTENSION, file->dir, name);

	if (doc_read(path, &file->doc, err) == 0)
		return node_check_map(file->doc.root, keys, err);
	return settings_allow_missing(path, err);
}

static int read_key(const struct preset_files *files, const char *key, struct preset *out,
		    struct err *err)
{
	const struct preset_file *file =
		node_get(files->own.doc.root, key) ? &files->own : &files->shipped;
	const struct node *node = node_get(file->doc.root, key);
	const char *unused;

	if (!node || str_eq(key, "description"))
		return node_text(node, &unused, err);
	if (str_eq(key, "bracketed-paste"))
		return node_bool(node, &out->brackets_pastes, err);
	if (str_eq(key, "image"))
		return read_image(node, file->dir, out, err);
	if (str_eq(key, "interactive"))
		return read_command(node, false, &out->interactive, err);
	if (str_eq(key, "unattended"))
		return read_command(node, true, &out->unattended, err);
	if (str_eq(key, "continue"))
		return read_command(node, true, &out->continuing, err);
	if (str_eq(key, "boot-files"))
		return boot_files_parse(node, &out->boot_files, err);
	return settings_add_entry(&out->settings, node,
				  &(struct setting_source){ .dir = file->dir }, err);
}

static int find_folders(struct preset_files *files, const struct places *places, struct err *err)
{
	files->own.dir = xasprintf("%s/" PRESETS_DIR, places->config);
	files->shipped.dir = program_libexec(PRESETS_DIR, err);
	return files->shipped.dir ? 0 : -1;
}

int preset_list(const struct places *places, struct strv *names, struct err *err)
{
	AUTO(preset_files_free) struct preset_files presets = { 0 };
	AUTO(strv_free) struct strv files = { 0 };

	if (find_folders(&presets, places, err) < 0 || dir_list(presets.own.dir, &files, err) < 0 ||
	    dir_list(presets.shipped.dir, &files, err) < 0)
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
	AUTO(preset_files_free) struct preset_files presets = { 0 };

	if (find_folders(&presets, places, err) < 0 || setting_check_agent_name(name, err) < 0 ||
	    read_file(&presets.own, name, err) < 0 || read_file(&presets.shipped, name, err) < 0)
		return -1;
	if (!presets.own.doc.root && !presets.shipped.doc.root)
		return no_such_agent(places, name, err);
	out->name = xstrdup(name);
	for (const char *const *key = keys; *key; key++)
		if (read_key(&presets, *key, out, err) < 0)
			return -1;
	return boot_files_add_scripts(&out->boot_files, err);
}

void preset_add_boot_files(const struct preset *preset, struct msg *setup)
{
	buf_append(&setup->body, buf_str(&preset->boot_files.body), preset->boot_files.body.len);
}

/*
 * A leading space stops the agent from reading the prompt as an option, or as "-" for standard
 * input.
 */
static char *prompt_argument(const char *prompt, const char *previous)
{
	bool is_plain = *prompt != '-' || (str_eq(previous, "--") && prompt[1]);

	return xasprintf("%s%s", is_plain ? "" : " ", prompt);
}

static void append_words(const struct strv *words, const char *prompt, struct strv *argv)
{
	for (size_t i = 0; i < words->len; i++)
		if (prompt && i > 0 && str_eq(words->items[i], PROMPT_MARK))
			strv_push_owned(argv, prompt_argument(prompt, words->items[i - 1]));
		else
			strv_push(argv, words->items[i]);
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
	append_words(words, prompt, argv);
	return 0;
}

int preset_continue_command(const struct preset *preset, const char *prompt, struct strv *argv,
			    struct err *err)
{
	if (preset->continuing.len == 0)
		return preset_command(preset, prompt, argv, err);
	append_words(&preset->continuing, prompt, argv);
	return 0;
}

int preset_choose_command(const struct command_choice *choice, const struct preset *preset,
			  struct task *task, struct err *err)
{
	const char *const *argv =
		choice->message ? strv_array(&choice->message->command) : choice->argv;
	const char *text = choice->prompt;
	const char *file = choice->prompt_file;

	strv_free(&task->command);
	str_replace(&task->prompt, NULL);
	task->message_id = choice->message ? choice->message->id : 0;
	task->is_interactive = preset->name && !argv && !text && !file;
	if (!preset->name && (text || file)) {
		err_format(err, 0, "a prompt needs an agent, and this task has none");
		return err_hint(err, "Start one with: vmrun run --agent NAME");
	}
	if (argv) {
		strv_extend(&task->command, argv);
		return 0;
	}
	if (!preset->name)
		return 0;
	if (text || file) {
		task->prompt = text ? prompt_from_text(text, err) : prompt_from_file(file, err);
		if (!task->prompt)
			return -1;
	}
	return preset_command(preset, task->prompt, &task->command, err);
}

void preset_free(struct preset *preset)
{
	free(preset->name);
	recipe_free(&preset->recipe);
	strv_free(&preset->interactive);
	strv_free(&preset->unattended);
	strv_free(&preset->continuing);
	msg_free(&preset->boot_files);
	settings_free(&preset->settings);
	*preset = (struct preset){ 0 };
}
