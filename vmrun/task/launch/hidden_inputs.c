#include "vmrun/task/launch/hidden_inputs.h"

#include <libgen.h>
#include <sys/stat.h>

#include "bridge/hide/hidden_paths.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "images/recipe/files.h"
#include "vmrun/state/project/notes.h"
#include "vmrun/state/store/hiding.h"

struct screen {
	struct hide_policy policy;
	struct survey survey;
	const char *top; /* stands for a share: globs to unhide count from here */
};

static void screen_close(struct screen *screen)
{
	survey_close(&screen->survey);
	hide_policy_free(&screen->policy);
}

/* For the real path wanted, which a file in dir names. */
static int screen_open(const struct places *places, const struct task *task, const char *dir,
		       const char *wanted, struct screen *out, struct err *err)
{
	out->top = task->repo && path_is_within(dir, task->repo) ? task->repo : dir;
	out->policy.named_path = wanted;
	if (hiding_policy(places, task, &out->policy, err) < 0)
		return -1;
	/* The user keeps recipes and user-data beside the settings, too. */
	hide_policy_allow_dir(&out->policy, dir);
	return survey_open(&out->survey, &out->policy, err);
}

static struct verdict judge(struct screen *screen, const char *path)
{
	struct verdict verdict =
		survey_path(&screen->survey, screen->top, path + strlen(screen->top));

	return verdict.made_up ? (struct verdict){ .reason = HIDE_GIT_FILE } : verdict;
}

static int check_named(struct screen *screen, const char *path, struct err *err)
{
	struct verdict verdict = judge(screen, path);

	if (!verdict_hides(verdict))
		return 0;
	err_format(err, 0, "%s is hidden from tasks (%s%s%s)", path,
		   hiding_reason_why(verdict.reason), verdict.rule ? ": " : "", verdict.rule ?: "");
	if (verdict.reason < HIDE_SECRET)
		return err_hint(err, "Use a copy of it that is not hidden.");
	return err_hint(err, "If a task may read it, add --unhide '%s', or the setting 'unhide'.",
			path + (str_eq(screen->top, "/") ? 0 : strlen(screen->top)));
}

/* Members come in the order of a walk, so all that is in a hidden folder follows it. */
static void drop_hidden(struct screen *screen, struct recipe_file *file, struct strv *names)
{
	size_t prefix_len = strlen(file->members[0].path);
	AUTO_FREE char *hidden = NULL;
	size_t kept = 1;

	for (size_t i = 1; i < file->member_count; i++) {
		struct recipe_member *member = &file->members[i];
		AUTO_FREE char *path = xasprintf("%s%s", file->source, member->path + prefix_len);

		if (!hidden || !path_is_within(path, hidden)) {
			if (!verdict_hides(judge(screen, path))) {
				file->members[kept++] = *member;
				continue;
			}
			str_replace(&hidden, path);
			strv_push(names, member->path + prefix_len + 1);
		}
		recipe_member_free(member);
	}
	file->member_count = kept;
}

int inputs_screen_recipe(const struct places *places, const struct task *task,
			 struct recipe *recipe, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(strv_free) struct strv notes = { 0 };

	for (size_t i = 0; i < recipe->file_count; i++) {
		struct recipe_file *file = &recipe->files[i];
		AUTO(screen_close) struct screen screen = { 0 };

		if (!file->source)
			continue;
		if (screen_open(places, task, recipe->dir, file->source, &screen, err) < 0 ||
		    check_named(&screen, file->source, err) < 0)
			return err_wrap(err, "the recipe %s cannot copy a file", recipe->name);
		drop_hidden(&screen, file, &names);
	}
	notes_add(&notes, "files left out as hidden", &names, "");
	if (notes.len > 0)
		say("recipe %s: %s", recipe->name, notes.items[0]);
	return 0;
}

int inputs_check_user_data(const struct places *places, const struct task *task, const char *path,
			   struct err *err)
{
	AUTO(screen_close) struct screen screen = { 0 };
	AUTO_FREE char *real = realpath(path, NULL);
	AUTO_FREE char *copy = real ? xstrdup(real) : NULL;
	struct stat st;

	/* A pipe has no name to judge. */
	if (!real || stat(real, &st) < 0 || !S_ISREG(st.st_mode))
		return 0;
	if (screen_open(places, task, dirname(copy), real, &screen, err) < 0 ||
	    check_named(&screen, real, err) < 0)
		return err_wrap(err, "cannot use the user-data");
	return 0;
}
