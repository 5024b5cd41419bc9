#include "vmrun/task/container/file.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define NAMED_MAX 10

static void list_names(const struct tree_listing *tree, struct strv *names)
{
	AUTO(strv_free) struct strv files = { 0 };

	tree_listing_match(tree, DEVCONTAINER_FILE("*"), &files);
	for (size_t i = 0; i < files.len; i++) {
		const char *name = strchr(files.items[i], '/') + 1;

		strv_push_owned(names, xstrndup(name, strcspn(name, "/")));
	}
}

static void offer(const struct strv *names, struct err *err)
{
	AUTO_FREE char *some = strv_join_some(names, NAMED_MAX);

	err_hint(err, "Choose with --environment " DEVCONTAINER_CHOICE "NAME, from: %s", some);
}

static void say_missing(const char *value, const char *file, struct err *err)
{
	err_set(err, "the environment '%s' needs a %s that is committed to a local branch", value,
		file);
}

static char *find_chosen(const struct tree_listing *tree, const char *value, struct err *err)
{
	const char *name = str_after(value, DEVCONTAINER_CHOICE);
	AUTO_FREE char *file = xasprintf(DEVCONTAINER_FILE("%s"), name);
	AUTO(strv_free) struct strv names = { 0 };

	list_names(tree, &names);
	if (strv_contains(&names, name))
		return take_ptr(&file);
	say_missing(value, file, err);
	if (names.len > 0)
		offer(&names, err);
	return NULL;
}

char *container_find_file(const struct tree_listing *tree, const struct environment_kind *kind,
			  const char *value, struct err *err)
{
	AUTO(strv_free) struct strv found = { 0 };
	AUTO(strv_free) struct strv names = { 0 };

	if (str_after(value, DEVCONTAINER_CHOICE))
		return find_chosen(tree, value, err);
	for (const char *const *file = kind->files; *file && found.len == 0; file++)
		tree_listing_match(tree, *file, &found);
	if (found.len == 1)
		return xstrdup(found.items[0]);
	if (found.len == 0) {
		say_missing(value, kind->files[0], err);
		err_hint(err, "Commit it, or give --environment none.");
		return NULL;
	}
	err_set(err, "the project has %zu dev containers", found.len);
	list_names(tree, &names);
	offer(&names, err);
	return NULL;
}
