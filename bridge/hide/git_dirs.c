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

bool git_dir_is_one(int dir_fd)
{
	return has(dir_fd, "HEAD") &&
	       ((has(dir_fd, "objects") && has(dir_fd, "refs")) || git_dir_is_linked(dir_fd));
}

static int open_unlinked(const char *dir, const char *path, int flags)
{
	AUTO_FREE char *whole = xasprintf("%s/%s", dir, path);
	int fd = open_without_symlinks(AT_FDCWD, whole, flags);

	if (fd >= 0)
		return fd;
	return errno == ELOOP || errno == ENOTDIR ? -ENOENT : -errno;
}

int git_place_open(const char *dir, const char *path)
{
	/* Merely opening a FIFO has effects, so look first. */
	AUTO_FD int located = open_unlinked(dir, path, O_PATH);
	struct stat st;

	if (located < 0)
		return located;
	if (fstat(located, &st) < 0 || !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)))
		return -ENOENT;
	return open_unlinked(dir, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
}

/* A file with a NUL is no text, and git would read past the NUL. */
bool git_place_read_text(const char *dir, const char *file, size_t max_len, struct buf *out)
{
	AUTO_FD int fd = git_place_open(dir, file);

	if (fd < 0)
		return fd == -ENOENT;
	return facts_read(fd, max_len, out) && strlen(buf_str(out)) == out->len;
}

static char *resolve(const char *dir, const char *path)
{
	AUTO_FREE char *whole = xasprintf("%s/%s", *path == '/' ? "" : dir, path);

	return realpath(whole, NULL);
}

/* The real path that a file in dir names after prefix, with suffix cut off; or NULL. */
static char *follow(const char *dir, const char *file, const char *prefix, const char *suffix)
{
	AUTO(buf_free) struct buf text = { 0 };
	const char *target;

	if (!git_place_read_text(dir, file, PATH_MAX, &text))
		return NULL;
	buf_chomp(&text);
	if (text.len == 0 || !str_ends_with(text.data, suffix))
		return NULL;
	buf_truncate(&text, text.len - strlen(suffix));
	target = str_after(text.data, prefix);
	return target ? resolve(dir, target) : NULL;
}

bool git_place_read_config(const struct git_place *place, struct buf *out)
{
	if (!git_place_read_text(place->common, "config", GIT_CONFIG_BYTES_MAX, out))
		return false;
	buf_puts(out, "\n");
	return git_place_read_text(place->own, "config.worktree", GIT_CONFIG_BYTES_MAX, out);
}

/* A linked worktree's git folder names it. */
static bool gitdir_names(const struct git_place *place, const char *top)
{
	AUTO_FREE char *named = follow(place->own, "gitdir", "", "/.git");

	return named && str_eq(named, top);
}

/* A submodule's settings name it. */
static bool config_names(const struct git_place *place, const char *top)
{
	AUTO(buf_free) struct buf config = { 0 };
	AUTO(buf_free) struct buf value = { 0 };
	AUTO_FREE char *named = NULL;

	if (git_place_read_config(place, &config) &&
	    git_config_get(config.data, "core", "worktree", &value) && value.len > 0)
		named = resolve(place->own, value.data);
	return named && str_eq(named, top);
}

static bool is_the_file_in(const void *top, const struct index_entry *entry)
{
	AUTO_FD int fd = open_unlinked(top, entry->path, O_PATH);
	struct stat st;

	return fd >= 0 && fstat(fd, &st) == 0 && (uint32_t)st.st_ino == entry->inode &&
	       (uint32_t)st.st_ctime == entry->ctime_s;
}

/*
 * Nothing names the checkout of `--separate-git-dir`, or a worktree that was moved. But the index
 * has the inode number and change time of each file, and no archive or copy can choose those.
 */
static bool index_describes(const struct git_place *place, const char *top)
{
	AUTO_FD int fd = git_place_open(place->own, "index");
	AUTO(buf_free) struct buf index = { 0 };

	return facts_read(fd, TRACKED_BYTES_MAX, &index) &&
	       tracked_any(cursor_over(index.data, index.len), is_the_file_in, top);
}

/* Only who can write to a repository can put a folder among its worktrees. */
static bool is_a_worktree_of_common(const struct git_place *place)
{
	AUTO_FREE char *expected =
		xasprintf("%s/worktrees%s", place->common, strrchr(place->own, '/'));

	return str_eq(place->own, expected);
}

static bool find_for_top(const char *top, struct git_place *out)
{
	AUTO_FD int fd = -1;

	out->own = follow(top, ".git", "gitdir: ", "");
	fd = out->own ? open_unlinked(out->own, ".", O_PATH) : -1;
	if (fd < 0 || !git_dir_is_one(fd))
		return false;
	if (git_dir_is_linked(fd)) {
		out->common = follow(out->own, "commondir", "", "");
		if (!out->common || !is_a_worktree_of_common(out))
			return false;
	} else {
		out->common = xstrdup(out->own);
	}
	return gitdir_names(out, top) || config_names(out, top) || index_describes(out, top);
}

bool git_place_find(const char *dir, struct git_place *out)
{
	AUTO_FD int fd = open_unlinked(dir, ".", O_PATH);

	if (fd < 0)
		return false;
	if (!git_dir_is_one(fd))
		return find_for_top(dir, out);
	*out = (struct git_place){ xstrdup(dir), xstrdup(dir), .in_place = true };
	return !git_dir_is_linked(fd);
}

void git_place_free(struct git_place *place)
{
	free(take_ptr(&place->own));
	free(take_ptr(&place->common));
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

static bool holds_its_refs(const char *dir)
{
	AUTO(buf_free) struct buf tables = { 0 };

	for (const char *const *name = ARGV("HEAD", "config", "packed-refs", "refs", "reftable");
	     *name; name++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, *name);

		if (!has_only_files_and_folders(path))
			return false;
	}
	return git_place_read_text(dir, "reftable/tables.list", GIT_CONFIG_BYTES_MAX, &tables) &&
	       !strchr(buf_str(&tables), '/');
}

bool git_place_holds_its_refs(const struct git_place *place)
{
	AUTO(buf_free) struct buf config = { 0 };
	AUTO(buf_free) struct buf storage = { 0 };

	/* The setting can be FORMAT://FOLDER. */
	return git_place_read_text(place->common, "config", GIT_CONFIG_BYTES_MAX, &config) &&
	       git_config_get(buf_str(&config), "extensions", "refstorage", &storage) &&
	       !strchr(buf_str(&storage), ':') && holds_its_refs(place->common) &&
	       (str_eq(place->own, place->common) || holds_its_refs(place->own));
}
