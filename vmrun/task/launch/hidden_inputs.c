#include "vmrun/task/launch/hidden_inputs.h"

#include <libgen.h>
#include <sys/stat.h>

#include "bridge/hide/hidden_paths.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "images/recipe/files.h"
#include "vmrun/state/project/launch_notes.h"
#include "vmrun/state/store/hiding.h"

struct checker {
	struct hide_policy policy;
	struct hidden_paths paths;
	const char *top; /* treated as a share: globs to unhide are relative to it */
};

static void checker_close(struct checker *checker)
{
	hidden_paths_close(&checker->paths);
	hide_policy_free(&checker->policy);
}

/* wanted is a real path that is named by a recipe or user-data in dir. */
static int checker_open(const struct places *places, const struct task *task, const char *dir,
			const char *wanted, struct checker *out, struct err *err)
{
	out->top = task->repo && path_is_within(dir, task->repo) ? task->repo : dir;
	out->policy.named_path = wanted;
	if (hiding_policy(places, task, &out->policy, err) < 0)
		return -1;
	/* The user keeps recipes and user-data beside the settings, too. */
	hide_policy_allow_dir(&out->policy, dir);
	return hidden_paths_open(&out->paths, &out->policy, err);
}

static struct verdict check_path(struct checker *checker, const char *path)
{
	struct verdict verdict =
		hidden_paths_check(&checker->paths, checker->top, path + strlen(checker->top));

	return verdict.made_up ? (struct verdict){ .reason = HIDE_GIT_FILE } : verdict;
}

static int check_named(struct checker *checker, const char *path, struct err *err)
{
	struct verdict verdict = check_path(checker, path);

	if (!verdict_hides(verdict))
		return 0;
	err_format(err, 0, "%s is hidden from tasks (%s%s%s)", path,
		   hiding_reason_why(verdict.reason), verdict.rule ? ": " : "", verdict.rule ?: "");
	if (verdict.reason < HIDE_SECRET)
		return err_hint(err, "Use a copy of it that is not hidden.");
	return err_hint(err, "If a task may read it, add --unhide '%s', or the setting 'unhide'.",
			path + (str_eq(checker->top, "/") ? 0 : strlen(checker->top)));
}

/* Members come in the order of a walk, so all that is in a hidden folder follows it. */
static void drop_hidden(struct checker *checker, struct recipe_file *file, struct strv *names)
{
	size_t prefix_len = strlen(file->members[0].path);
	AUTO_FREE char *hidden = NULL;
	size_t kept = 1;

	for (size_t i = 1; i < file->member_count; i++) {
		struct recipe_member *member = &file->members[i];
		AUTO_FREE char *path = xasprintf("%s%s", file->source, member->path + prefix_len);

		if (!hidden || !path_is_within(path, hidden)) {
			if (!verdict_hides(check_path(checker, path))) {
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

int hidden_inputs_filter_recipe(const struct places *places, const struct task *task,
				struct recipe *recipe, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(strv_free) struct strv notes = { 0 };

	for (size_t i = 0; i < recipe->file_count; i++) {
		struct recipe_file *file = &recipe->files[i];
		AUTO(checker_close) struct checker checker = { 0 };

		if (!file->source)
			continue;
		if (checker_open(places, task, recipe->dir, file->source, &checker, err) < 0 ||
		    check_named(&checker, file->source, err) < 0)
			return err_wrap(err, "the recipe %s cannot copy a file", recipe->name);
		drop_hidden(&checker, file, &names);
	}
	launch_notes_add(&notes, "files left out as hidden", &names, "");
	if (notes.len > 0)
		say("recipe %s: %s", recipe->name, notes.items[0]);
	return 0;
}

int hidden_inputs_check_user_data(const struct places *places, const struct task *task,
				  const char *path, struct err *err)
{
	AUTO(checker_close) struct checker checker = { 0 };
	AUTO_FREE char *real = realpath(path, NULL);
	AUTO_FREE char *copy = real ? xstrdup(real) : NULL;
	struct stat st;

	/* A pipe has no name that could be hidden. */
	if (!real || stat(real, &st) < 0 || !S_ISREG(st.st_mode))
		return 0;
	if (checker_open(places, task, dirname(copy), real, &checker, err) < 0 ||
	    check_named(&checker, real, err) < 0)
		return err_wrap(err, "cannot use the user-data");
	return 0;
}
