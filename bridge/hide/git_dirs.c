#include "bridge/hide/git_dirs.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "bridge/hide/git_config.h"
#include "bridge/hide/rule_files.h"
#include "bridge/hide/tracked.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strv.h"
#include "common/os/dir.h"

static bool has(int dir_fd, const char *name)
{
	struct stat st;

	return fstatat(dir_fd, name, &st, AT_SYMLINK_NOFOLLOW) == 0;
}

bool git_dir_is_linked(int dir_fd)
{
	return has(dir_fd, "commondir");
}

bool looks_like_git_dir(int dir_fd)
{
	return has(dir_fd, "HEAD") &&
	       ((has(dir_fd, "objects") && has(dir_fd, "refs")) || git_dir_is_linked(dir_fd));
}

static int open_in_dir(const char *dir, const char *path, int flags)
{
	AUTO_FREE char *whole = xasprintf("%s/%s", dir, path);
	int fd = open_without_symlinks(AT_FDCWD, whole, flags);

	if (fd >= 0)
		return fd;
	return errno == ELOOP || errno == ENOTDIR ? -ENOENT : -errno;
}

int git_dirs_open(const char *dir, const char *path)
{
	/* Merely opening a FIFO has effects, so look first. */
	AUTO_FD int located = open_in_dir(dir, path, O_PATH);
	struct stat st;

	if (located < 0)
		return located;
	if (fstat(located, &st) < 0 || !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)))
		return -ENOENT;
	return open_in_dir(dir, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
}

/* A file with a NUL is no text, and git would read past the NUL. */
bool git_dirs_read_text(const char *dir, const char *file, size_t max_len, struct buf *out)
{
	AUTO_FD int fd = git_dirs_open(dir, file);

	if (fd < 0)
		return fd == -ENOENT;
	return rule_files_read(fd, max_len, out) && strlen(buf_str(out)) == out->len;
}

static char *resolve(const char *dir, const char *path)
{
	AUTO_FREE char *whole = xasprintf("%s/%s", *path == '/' ? "" : dir, path);

	return realpath(whole, NULL);
}

/* Reads a file such as .git, and resolves the path between prefix and suffix. NULL on failure. */
static char *read_pointer_file(const char *dir, const char *file, const char *prefix,
			       const char *suffix)
{
	AUTO(buf_free) struct buf text = { 0 };
	const char *target;

	if (!git_dirs_read_text(dir, file, PATH_MAX, &text))
		return NULL;
	buf_chomp(&text);
	if (text.len == 0 || !str_ends_with(text.data, suffix))
		return NULL;
	buf_truncate(&text, text.len - strlen(suffix));
	target = str_after(text.data, prefix);
	return target ? resolve(dir, target) : NULL;
}

bool git_dirs_read_config(const struct git_dirs *dirs, struct buf *out)
{
	if (!git_dirs_read_text(dirs->common, "config", GIT_CONFIG_BYTES_MAX, out))
		return false;
	buf_puts(out, "\n");
	return git_dirs_read_text(dirs->own, "config.worktree", GIT_CONFIG_BYTES_MAX, out);
}

/* A linked worktree's git folder points back to the worktree, in its file gitdir. */
static bool gitdir_points_to(const struct git_dirs *dirs, const char *top)
{
	AUTO_FREE char *named = read_pointer_file(dirs->own, "gitdir", "", "/.git");

	return named && str_eq(named, top);
}

/* A submodule's git folder points back to its working tree, in core.worktree. */
static bool config_points_to(const struct git_dirs *dirs, const char *top)
{
	AUTO(buf_free) struct buf config = { 0 };
	AUTO(buf_free) struct buf value = { 0 };
	AUTO_FREE char *named = NULL;

	if (git_dirs_read_config(dirs, &config) &&
	    git_config_get(config.data, "core", "worktree", &value) && value.len > 0)
		named = resolve(dirs->own, value.data);
	return named && str_eq(named, top);
}

static bool matches_file_in(const void *top, const struct index_entry *entry)
{
	AUTO_FD int fd = open_in_dir(top, entry->path, O_PATH);
	struct stat st;

	return fd >= 0 && fstat(fd, &st) == 0 && (uint32_t)st.st_ino == entry->inode &&
	       (uint32_t)st.st_ctime == entry->ctime_s;
}

/*
 * Nothing points back to the checkout of `--separate-git-dir`, or to a worktree that was moved. But
 * the index records each file's inode number and change time, which no archive or copy can forge.
 */
static bool index_matches_worktree(const struct git_dirs *dirs, const char *top)
{
	AUTO_FD int fd = git_dirs_open(dirs->own, "index");
	AUTO(buf_free) struct buf index = { 0 };

	return rule_files_read(fd, TRACKED_BYTES_MAX, &index) &&
	       tracked_any(cursor_over(index.data, index.len), matches_file_in, top);
}

/* Only someone who can write to a repository can put a folder in its worktrees/. */
static bool is_a_worktree_of_common(const struct git_dirs *dirs)
{
	AUTO_FREE char *expected =
		xasprintf("%s/worktrees%s", dirs->common, strrchr(dirs->own, '/'));

	return str_eq(dirs->own, expected);
}

static bool find_for_top(const char *top, struct git_dirs *out)
{
	AUTO_FD int fd = -1;

	out->own = read_pointer_file(top, ".git", "gitdir: ", "");
	fd = out->own ? open_in_dir(out->own, ".", O_PATH) : -1;
	if (fd < 0 || !looks_like_git_dir(fd))
		return false;
	if (git_dir_is_linked(fd)) {
		out->common = read_pointer_file(out->own, "commondir", "", "");
		if (!out->common || !is_a_worktree_of_common(out))
			return false;
	} else {
		out->common = xstrdup(out->own);
	}
	return gitdir_points_to(out, top) || config_points_to(out, top) ||
	       index_matches_worktree(out, top);
}

bool git_dirs_find(const char *dir, struct git_dirs *out)
{
	AUTO_FD int fd = open_in_dir(dir, ".", O_PATH);

	if (fd < 0)
		return false;
	if (!looks_like_git_dir(fd))
		return find_for_top(dir, out);
	*out = (struct git_dirs){ xstrdup(dir), xstrdup(dir), .in_place = true };
	return !git_dir_is_linked(fd);
}

void git_dirs_free(struct git_dirs *dirs)
{
	free(take_ptr(&dirs->own));
	free(take_ptr(&dirs->common));
}

static bool has_only_files_and_folders(const char *path)
{
	AUTO_WALK FTS *tree = dir_walk(path, 0);
	const FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		int kind = entry->fts_info;
		/* A lock file may be gone by now, and git cannot read what we may not. */
		bool is_out_of_reach = entry->fts_errno == ENOENT || entry->fts_errno == EACCES;

		if (kind != FTS_F && kind != FTS_D && kind != FTS_DP && !is_out_of_reach)
			return false;
	}
	return tree != NULL;
}

static bool refs_are_local(const char *dir)
{
	AUTO(buf_free) struct buf tables = { 0 };

	for (const char *const *name = ARGV("HEAD", "config", "packed-refs", "refs", "reftable");
	     *name; name++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, *name);

		if (!has_only_files_and_folders(path))
			return false;
	}
	return git_dirs_read_text(dir, "reftable/tables.list", GIT_CONFIG_BYTES_MAX, &tables) &&
	       !strchr(buf_str(&tables), '/');
}

bool git_dirs_refs_are_local(const struct git_dirs *dirs)
{
	AUTO(buf_free) struct buf config = { 0 };
	AUTO(buf_free) struct buf storage = { 0 };

	/* The setting can be FORMAT://FOLDER. */
	return git_dirs_read_text(dirs->common, "config", GIT_CONFIG_BYTES_MAX, &config) &&
	       git_config_get(buf_str(&config), "extensions", "refstorage", &storage) &&
	       !strchr(buf_str(&storage), ':') && refs_are_local(dirs->common) &&
	       (str_eq(dirs->own, dirs->common) || refs_are_local(dirs->own));
}
