/*
 * Git overwrites an ignored file without a word when a merge brings one of the same name. No
 * symlink is followed here: one that is on the way to a new file is itself in its way.
 */
#include "vmrun/review/triggers/untracked.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/cursor.h"
#include "common/os/dir.h"
#include "vmrun/review/triggers/treepath.h"
#include "vmrun/state/checkout/git.h"

void worktree_free(struct worktree *worktree)
{
	strset_free(&worktree->folders);
	strset_free(&worktree->tracked);
}

/* 0 if nothing is there. */
static mode_t mode_of(const struct worktree *worktree, const char *path)
{
	AUTO_FREE char *full = treepath_join(worktree->checkout->top, path);
	struct stat st;

	return lstat(full, &st) == 0 ? st.st_mode : 0;
}

/* What is at path, or stands where one of its folders must be; NULL if the way is free. */
static char *find_obstacle(struct worktree *worktree, const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		AUTO_FREE char *folder = xstrndup(path, slash - path);
		mode_t mode;

		if (strset_has(&worktree->folders, folder))
			continue;
		mode = mode_of(worktree, folder);
		if (!S_ISDIR(mode))
			return mode ? take_ptr(&folder) : NULL;
		strset_add(&worktree->folders, folder);
	}
	return mode_of(worktree, path) ? xstrdup(path) : NULL;
}

static int read_tracked(struct worktree *worktree, struct err *err)
{
	AUTO(git_free) struct git git = { 0 };
	AUTO(capture_free) struct capture io = { 0 };
	struct cursor paths;

	git_for_checkout(worktree->checkout, &git);
	if (git_run(&git, ARGV("ls-files", "-z", "--sparse"), &io, err) < 0)
		return err_wrap(err, "cannot list the checkout's files");
	paths = cursor_over(io.out.data, io.out.len);
	for (const char *path; cursor_string(&paths, &path);)
		strset_add(&worktree->tracked, path);
	worktree->has_tracked = true;
	return 0;
}

/* The first untracked file at or below path, or NULL. A folder that cannot be read is one. */
static char *find_untracked(const struct worktree *worktree, const char *path)
{
	AUTO_FREE char *full = treepath_join(worktree->checkout->top, path);
	AUTO_WALK FTS *tree = dir_walk(full, 0);
	FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		AUTO_FREE char *below = xasprintf("%s%s", path, entry->fts_path + strlen(full));

		if (strset_has(&worktree->tracked, below))
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
			return take_ptr(&below);
	}
	return tree ? NULL : xstrdup(path);
}

int worktree_find_victim(struct worktree *worktree, const char *path, char **victim,
			 struct err *err)
{
	AUTO_FREE char *fenced = xasprintf("/%s/", path);
	bool is_inside = !strstr(fenced, "//") && !strstr(fenced, "/../");
	AUTO_FREE char *obstacle = is_inside ? find_obstacle(worktree, path) : NULL;

	if (!obstacle)
		return 0;
	if (!worktree->has_tracked && read_tracked(worktree, err) < 0)
		return -1;
	*victim = find_untracked(worktree, obstacle);
	return 0;
}
