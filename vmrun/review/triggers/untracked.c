/*
 * Git silently overwrites an ignored file when a merge brings a file of the same name. No symlink
 * is followed here: a symlink in place of a new file's folder would itself be replaced.
 */
#include "vmrun/review/triggers/untracked.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/cursor.h"
#include "common/os/dir.h"
#include "vmrun/review/triggers/treepath.h"
#include "vmrun/state/checkout/git.h"

void untracked_free(struct untracked *untracked)
{
	strset_free(&untracked->folders);
	strset_free(&untracked->tracked);
}

/* Returns 0 if nothing is at path. */
static mode_t mode_of(const struct untracked *untracked, const char *path)
{
	AUTO_FREE char *full = treepath_join(untracked->checkout->top, path);
	struct stat st;

	return lstat(full, &st) == 0 ? st.st_mode : 0;
}

/* What is at path, or stands where one of its folders must be; NULL if the way is free. */
static char *find_obstacle(struct untracked *untracked, const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		AUTO_FREE char *folder = xstrndup(path, slash - path);
		mode_t mode;

		if (strset_has(&untracked->folders, folder))
			continue;
		mode = mode_of(untracked, folder);
		if (!S_ISDIR(mode))
			return mode ? take_ptr(&folder) : NULL;
		strset_add(&untracked->folders, folder);
	}
	return mode_of(untracked, path) ? xstrdup(path) : NULL;
}

static int read_tracked(struct untracked *untracked, struct err *err)
{
	AUTO(git_free) struct git git = { 0 };
	AUTO(capture_free) struct capture io = { 0 };
	struct cursor paths;

	git_for_checkout(untracked->checkout, &git);
	if (git_run(&git, ARGV("ls-files", "-z", "--sparse"), &io, err) < 0)
		return err_wrap(err, "cannot list the checkout's files");
	paths = cursor_over(io.out.data, io.out.len);
	for (const char *path; cursor_string(&paths, &path);)
		strset_add(&untracked->tracked, path);
	untracked->has_tracked = true;
	return 0;
}

/* The first untracked file at or below path, or NULL. A folder that cannot be read is one. */
static char *find_untracked(const struct untracked *untracked, const char *path)
{
	AUTO_FREE char *full = treepath_join(untracked->checkout->top, path);
	AUTO_WALK FTS *tree = dir_walk(full, 0);
	FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		AUTO_FREE char *below = xasprintf("%s%s", path, entry->fts_path + strlen(full));

		if (strset_has(&untracked->tracked, below))
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
			return take_ptr(&below);
	}
	return tree ? NULL : xstrdup(path);
}

int untracked_find_overwritten(struct untracked *untracked, const char *path, char **overwritten,
			       struct err *err)
{
	AUTO_FREE char *fenced = xasprintf("/%s/", path);
	bool is_inside = !strstr(fenced, "//") && !strstr(fenced, "/../");
	AUTO_FREE char *obstacle = is_inside ? find_obstacle(untracked, path) : NULL;

	if (!obstacle)
		return 0;
	if (!untracked->has_tracked && read_tracked(untracked, err) < 0)
		return -1;
	*overwritten = find_untracked(untracked, obstacle);
	return 0;
}
