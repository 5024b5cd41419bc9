#include "vmrun/review/display/pathspec.h"

#include <fnmatch.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/review/triggers/patterns.h"
#include "vmrun/review/triggers/treepath.h"

/* What follows folder in path, or NULL if path is not that folder or within it. */
static const char *within(const char *path, const char *folder)
{
	const char *rest = str_after(path, folder);

	return rest && (!*rest || *rest == '/' || !*folder || str_eq(folder, "/")) ? rest : NULL;
}

static bool add_resolved(struct strv *list, const char *folder, const char *word)
{
	AUTO_FREE char *joined = xasprintf("./%s/%s", folder, word);
	char *path = treepath_resolve(joined, NULL, NULL);

	if (path)
		strv_push_owned(list, path);
	return path;
}

int pathspec_add(struct pathspec *paths, const char *top, const char *here, const char *word,
		 struct err *err)
{
	bool absolute = word[0] == '/';
	const char *rest = !absolute ? word : top ? within(word, top) : NULL;
	const char *folder = (top && here && !absolute ? within(here, top) : NULL) ?: "";
	AUTO_FREE char *quoted = patterns_quote(folder);

	if (rest && add_resolved(&paths->literals, folder, rest) &&
	    add_resolved(&paths->globs, quoted, rest))
		return 0;
	err_set(err, "'%s' is outside the checkout", word);
	return err_hint(err, "Name a file or folder within it, or quote a pattern such as '*.c'.");
}

static bool matches(const struct pathspec *paths, const char *path)
{
	for (size_t i = 0; path && i < paths->globs.len; i++)
		if (within(path, paths->literals.items[i]) ||
		    fnmatch(paths->globs.items[i], path, FNM_LEADING_DIR) == 0)
			return true;
	return false;
}

bool pathspec_match(const struct pathspec *paths, const struct change *change)
{
	return paths->globs.len == 0 || matches(paths, change->new.path) ||
	       matches(paths, change->old.path);
}

void pathspec_free(struct pathspec *paths)
{
	strv_free(&paths->literals);
	strv_free(&paths->globs);
}
