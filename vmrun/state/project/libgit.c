#include "vmrun/state/project/libgit.h"

#include "common/base/alloc.h"

#define CACHED_TREE_MAX ((size_t)64 << 20) /* libgit2 holds its whole cache to 256 MiB */

const char *libgit_reason(void)
{
	const git_error *error = git_error_last();

	return error ? error->message : "libgit2 gave no reason";
}

int libgit_init(struct err *err)
{
	static const int levels[] = { GIT_CONFIG_LEVEL_SYSTEM, GIT_CONFIG_LEVEL_XDG,
				      GIT_CONFIG_LEVEL_GLOBAL };
	static bool started;

	if (started)
		return 0;
	if (git_libgit2_init() < 0 || git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 1) < 0)
		return err_git(err, "cannot start libgit2");
	/* By default a folder of over 4 KiB is parsed again for each path that leads through it. */
	if (git_libgit2_opts(GIT_OPT_SET_CACHE_OBJECT_LIMIT, GIT_OBJECT_TREE, CACHED_TREE_MAX) < 0)
		return err_git(err, "cannot start libgit2");
	for (size_t i = 0; i < ARRAY_LEN(levels); i++)
		if (git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, levels[i], "") < 0)
			return err_git(err, "cannot start libgit2");
	started = true;
	return 0;
}

int libgit_open(const char *git_dir, git_repository **out, struct err *err)
{
	if (libgit_init(err) < 0)
		return -1;
	if (git_repository_open_bare(out, git_dir) < 0)
		return err_git(err, "cannot open %s", git_dir);
	return 0;
}

int libgit_open_clone(const struct project *project, git_repository **out, struct err *err)
{
	return libgit_open(project->bare_clone, out, err);
}

int libgit_open_objects(const char *git_dir, git_odb **out, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/objects", git_dir);

	if (libgit_init(err) < 0)
		return -1;
	return git_odb_open(out, path) < 0 ? err_git(err, "cannot open %s", path) : 0;
}
