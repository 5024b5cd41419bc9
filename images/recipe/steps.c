#include "images/recipe/steps.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/text/escape.h"
#include "images/recipe/files.h"
#include "images/recipe/files_tar.h"

#define SCRIPT_BYTES_MAX 65536
#define TITLE_BYTES_MAX 60

/* The first line of text, cut short and made safe to show. */
static char *make_title(const char *text)
{
	size_t len = MIN(strcspn(text, "\n"), TITLE_BYTES_MAX);
	struct buf title = { 0 };

	while (len > 0 && (text[len] & 0xc0) == 0x80)
		len--;
	escape_append(&title, text, len, ESCAPE_LINE);
	if (text[len + strspn(text + len, " \t\n")])
		buf_puts(&title, " ...");
	return buf_take(&title);
}

/* The step is valid until the next one is added. */
static struct step *add_step(struct steps *steps, const char *key, const char *const *words)
{
	AUTO(buf_free) struct buf text = { 0 };

	buf_puts(&text, key);
	for (size_t i = 0; words[i]; i++)
		buf_printf(&text, "%s %s", i ? "" : ":", words[i] + strspn(words[i], " \t\n"));
	steps->items = xreallocarray(steps->items, steps->len + 1, sizeof(*steps->items));
	steps->items[steps->len] = (struct step){ .title = make_title(buf_str(&text)) };
	return &steps->items[steps->len++];
}

/* The script's text is an argument, so a change to it makes new layers. */
static int use_script(struct step *step, const char *name, const char *const *args, struct err *err)
{
	AUTO_FREE char *file = xasprintf("steps/%s.sh", name);
	AUTO_FREE char *path = program_libexec(file, err);
	AUTO(buf_free) struct buf script = { 0 };

	if (!path || file_read(path, SCRIPT_BYTES_MAX, &script, err) < 0)
		return -1;
	strv_extend(&step->argv, ARGV("/bin/sh", "-c", buf_str(&script), name));
	strv_extend(&step->argv, args);
	return 0;
}

static int add_node(struct steps *steps, struct err *err)
{
	struct step *step = add_step(steps, "node", ARGV("Node and npm, in /opt/vmrun"));

	strv_extend(&step->allow, ARGV("@apt", "@npm"));
	step->is_common = true;
	return use_script(step, "node", ARGV(NULL), err);
}

static int add_install(struct steps *steps, const char *key, const struct strv *names,
		       const char *group, struct err *err)
{
	struct step *step;

	if (names->len == 0)
		return 0;
	step = add_step(steps, key, strv_array(names));
	strv_push(&step->allow, group);
	return use_script(step, key, strv_array(names), err);
}

static int add_files(struct steps *steps, const struct recipe *recipe, struct err *err)
{
	AUTO(strv_free) struct strv paths = { 0 };
	AUTO(strv_free) struct strv owners = { 0 };
	struct step *step;

	if (recipe->file_count == 0)
		return 0;
	for (size_t i = 0; i < recipe->file_count; i++) {
		const char *path = recipe->files[i].members[0].path;

		strv_push(&paths, *path ? path : "/");
		strv_push(&owners, recipe->files[i].owner);
	}
	step = add_step(steps, "files", strv_array(&paths));
	if (files_tar_write(recipe, &step->input, err) < 0)
		return -1;
	return use_script(step, "files", strv_array(&owners), err);
}

static void add_command(struct steps *steps, const char *command, const struct strv *allow)
{
	struct step *step = add_step(steps, "run", ARGV(command));

	strv_extend(&step->argv, ARGV("/bin/sh", "-ec", "--", command));
	strv_extend(&step->allow, strv_array(allow));
	step->uses_services = true;
}

int steps_from_recipe(const struct recipe *recipe, struct steps *out, struct err *err)
{
	*out = (struct steps){ 0 };
	/* Node comes first, so that all recipes on one image share its layer. */
	if (((recipe->node || recipe->npm.len > 0) && add_node(out, err) < 0) ||
	    add_install(out, "packages", &recipe->packages, "@apt", err) < 0 ||
	    add_install(out, "npm", &recipe->npm, "@npm", err) < 0 ||
	    add_files(out, recipe, err) < 0) {
		steps_free(out);
		return -1;
	}
	for (size_t i = 0; i < recipe->run.len; i++)
		add_command(out, recipe->run.items[i], &recipe->allow);
	return 0;
}

void steps_free(struct steps *steps)
{
	for (size_t i = 0; i < steps->len; i++) {
		free(steps->items[i].title);
		strv_free(&steps->items[i].argv);
		buf_free(&steps->items[i].input);
		strv_free(&steps->items[i].allow);
	}
	free(steps->items);
	*steps = (struct steps){ 0 };
}
