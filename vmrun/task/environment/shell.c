#include "vmrun/task/environment/shell.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/text/say.h"
#include "vmrun/task/environment/envrc.h"
#include "vmrun/task/environment/nix_files.h"
#include "vmrun/task/project_layer/history.h"

#define SCRIPT "environment/shell.sh"
#define SCRIPT_BYTES_MAX (64 * KIB)

struct planner {
	struct task *task;
	struct settings *settings;
	struct git git;
	char *commit; /* at which the layer would be built */
};

static void planner_free(struct planner *planner)
{
	git_free(&planner->git);
	free(planner->commit);
}

static bool is_committed(const struct planner *planner, const struct environment_kind *kind)
{
	AUTO(strv_free) struct strv args = { 0 };
	AUTO(strv_free) struct strv found = { 0 };
	struct err ignored;

	strv_extend(&args, ARGV("ls-tree", "--full-tree", planner->commit, "--"));
	strv_extend(&args, kind->files);
	if (planner->commit)
		git_run_lines(&planner->git, strv_array(&args), NULL, &found, &ignored);
	return found.len > 0;
}

/* The user's own settings are for all projects, and so for those with no such file too. */
static bool is_asked_of_this_project(const struct settings *settings, const char *name)
{
	for (const struct setting *item = settings->items; item < settings->items + settings->len;
	     item++)
		if (item->key == SETTING_ENVIRONMENT && str_eq(item->text, name) &&
		    (item->is_from_project || str_after(item->origin, "--")))
			return true;
	return false;
}

static int do_without(const struct planner *planner, enum environment which, struct err *err)
{
	const struct environment_kind *kind = &environment_kinds[which];
	AUTO(strv_free) struct strv files = { 0 };
	AUTO_FREE char *names = NULL;
	AUTO_FREE char *path = xasprintf("%s/%s", planner->task->repo, kind->files[0]);

	strv_extend(&files, kind->files);
	names = strv_join(&files, " or ");
	err_format(err, 0, "the environment '%s' needs a committed %s at the top of the repository",
		   kind->name, names);
	if (is_asked_of_this_project(planner->settings, kind->name))
		return err_hint(err, "Commit it to a local branch, or give --environment none.");
	if (file_exists(path))
		say("warning: %s", err->text);
	planner->settings->environments.has[which] = false;
	return 0;
}

/* A command for sh, which holds the script itself: a new script thus builds a new layer. */
static char *make_command(const char *name, struct err *err)
{
	AUTO_FREE char *path = program_libexec(SCRIPT, err);
	AUTO(buf_free) struct buf script = { 0 };

	if (!path || file_read(path, SCRIPT_BYTES_MAX, &script, err) < 0)
		return NULL;
	return xasprintf("script=$(cat <<'END_OF_SCRIPT'\n%sEND_OF_SCRIPT\n)\n"
			 "exec bash -c \"$script\" vmrun %s",
			 buf_str(&script), name);
}

static void add_envrc_inputs(const struct planner *planner, struct strv *inputs)
{
	AUTO_FREE char *blob = xasprintf("%s:.envrc", planner->commit);
	AUTO(strv_free) struct strv lines = { 0 };
	struct err ignored;

	git_run_lines(&planner->git, ARGV("cat-file", "blob", blob), NULL, &lines, &ignored);
	envrc_list_inputs(&lines, inputs);
}

static int plan(const struct planner *planner, enum environment which, struct err *err)
{
	const struct environment_kind *kind = &environment_kinds[which];
	struct setup *setup = &planner->settings->setup;
	AUTO_FREE char *title = xasprintf("the environment '%s'", kind->name);
	AUTO(strv_free) struct strv inputs = { 0 };
	AUTO_FREE char *command = NULL;

	if (!planner->settings->environments.has[which])
		return 0;
	if (!is_committed(planner, kind))
		return do_without(planner, which, err);
	command = make_command(kind->name, err);
	if (!command)
		return -1;
	strv_extend(&inputs, kind->inputs);
	nix_files_list_inputs(&planner->git, planner->commit, &inputs);
	if (which == ENVIRONMENT_DIRENV)
		add_envrc_inputs(planner, &inputs);
	setup_add_environment(setup, title, command, &inputs);
	strv_push(&planner->task->environments, kind->name);
	return 0;
}

int shell_plan(const struct checkout *checkout, struct task *task, struct settings *settings,
	       struct err *err)
{
	AUTO(planner_free) struct planner planner = { .task = task, .settings = settings };

	if (!shell_is_planned(settings))
		return 0;
	history_open(checkout, &planner.git);
	/* With no commit of the user's, the project's layer says what is wrong. */
	if (task->base)
		planner.commit =
			history_own_commit(&planner.git, task->base) ?: xstrdup(task->base);
	if (plan(&planner, ENVIRONMENT_NIX, err) < 0 || plan(&planner, ENVIRONMENT_DIRENV, err) < 0)
		return -1;
	for (size_t i = 0; shell_is_planned(settings) && i < settings->len; i++)
		if (settings->items[i].key == SETTING_ALLOW)
			strv_push(&settings->setup.allow, settings->items[i].text);
	return 0;
}

bool shell_is_planned(const struct settings *settings)
{
	const bool *has = settings->environments.has;

	return has[ENVIRONMENT_NIX] || has[ENVIRONMENT_DIRENV];
}

/* One layer serves both, since any file that .envrc reads may call Nix. */
struct recipe shell_tools(const struct settings *settings)
{
	static char name[] = "nix-and-direnv", direnv[] = "direnv", nix[] = "nix-bin";
	static char *packages[] = { direnv, nix, NULL };

	if (!shell_is_planned(settings))
		return (struct recipe){ .name = name };
	return (struct recipe){ .name = name,
				.packages = { .items = packages, .len = ARRAY_LEN(packages) - 1 } };
}
