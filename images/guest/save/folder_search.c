#include "images/guest/save/folder_search.h"

#include <dirent.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/text/units.h"
#include "images/guest/save/caches.h"
#include "images/guest/save/repo.h"
#include "images/guest/save/start_time.h"
#include "images/guest/system/share_links.h"

#define CACHES_NAMED_MAX 2

/* The area that a folder is in decides what becomes of an ordinary file. */
enum area {
	AREA_HOME,      /* it is saved */
	AREA_TEMPORARY, /* it is counted */
	AREA_IGNORED,   /* it is counted */
	AREA_TOOLS,     /* it is skipped: in a dot folder, or an agent's own temporary folder */
};

struct folder {
	const char *path;
	enum area area;
	int depth; /* below the top of its area */
	dev_t device;
};

struct listing {
	struct strv files; /* and symlinks */
	struct strv folders;
	bool is_cache;
	bool is_venv;
};

static void listing_free(struct listing *listing)
{
	strv_free(&listing->files);
	strv_free(&listing->folders);
}

/* A mount may hold the host's files, or never answer. But a tmpfs holds the agent's own. */
static bool is_other_file_system(int fd, struct folder *folder)
{
	dev_t outer = folder->device;
	struct statfs fs;
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return true;
	folder->device = st.st_dev;
	return outer && outer != st.st_dev && (fstatfs(fd, &fs) < 0 || fs.f_type != TMPFS_MAGIC);
}

static void list_folder(struct folder_search *search, struct folder *folder, struct listing *out)
{
	AUTO_DIR DIR *dir = opendir(folder->path);
	const struct dirent *entry;

	if (!dir && errno != ENOENT && folder->area == AREA_HOME)
		strv_push_owned(&search->failures, xasprintf("cannot open %s: %m", folder->path));
	if (!dir || is_other_file_system(dirfd(dir), folder))
		return;
	while ((entry = readdir(dir))) {
		const char *name = entry->d_name;

		out->is_cache |= caches_match_marker(name);
		out->is_venv |= str_eq(name, VENV_MARKER);
		if (entry->d_type == DT_REG || entry->d_type == DT_LNK)
			strv_push(&out->files, name);
		else if (entry->d_type == DT_DIR && !str_eq(name, ".") && !str_eq(name, ".."))
			strv_push(&out->folders, name);
	}
	strv_sort(&out->folders);
}

static bool is_new(const struct folder_search *search, const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0 && start_time_precedes(&search->start, &st);
}

/* Ignores the index and the objects, whose dates `git status` and our own saves change. */
static bool has_changed(const struct folder_search *search, const char *top)
{
	AUTO_WALK FTS *tree = dir_walk(top, FTS_XDEV);
	FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		if (str_ends_with(entry->fts_path, ".git/objects"))
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_info != FTS_NS && !str_eq(entry->fts_name, ".git") &&
			 !str_ends_with(entry->fts_path, ".git/index") &&
			 start_time_precedes(&search->start, entry->fts_statp))
			return true;
	}
	return !tree;
}

/* A clone from the network with no commit or stash of the task's, as package managers make. */
static bool is_download(const struct repo *repo)
{
	AUTO(remotes_free) struct remotes remotes = { 0 };
	AUTO(strv_free) struct strv log = { 0 };

	repo_read_remotes(repo, &remotes);
	repo_read_lines(repo->git_dir, "logs/HEAD", &log);
	for (size_t i = 0; i < log.len; i++)
		if (reflog_parse(log.items[i]).is_commit)
			return false;
	return remotes.has_network && !repo_has(repo->common_dir, "refs/stash") &&
	       !repo_uses_reftable(repo);
}

/* Returns whether the folder is a repository, whose files are then for git to look through. */
static bool note_if_repository(struct folder_search *search, const struct folder *folder,
			       const struct listing *listing)
{
	bool is_for_tools = folder->area == AREA_IGNORED || folder->area == AREA_TOOLS;
	AUTO(repo_free) struct repo repo = { 0 };

	if (strv_contains(&listing->folders, ".git") || strv_contains(&listing->files, ".git")) {
		/* Packages often hold what is left of a submodule. */
		if (!repo_open(folder->path, &repo) &&
		    !(is_for_tools ? repo_was_worktree(&repo) : repo_is_damaged(&repo)))
			return false;
	} else if (!strv_contains(&listing->files, "HEAD") ||
		   !repo_open_bare(folder->path, &repo)) {
		return false;
	}
	if (is_for_tools && is_download(&repo))
		return folder->area == AREA_TOOLS;
	if (has_changed(search, folder->path))
		strv_push(&search->repos, folder->path);
	return true;
}

static void count_file(struct folder_search *search, const char *path, uint64_t *count)
{
	struct stat st;

	if (search->measured++ >= FOLDER_SEARCH_MEASURED_MAX || lstat(path, &st) < 0 ||
	    !start_time_precedes(&search->start, &st))
		return;
	++*count;
	if (!search->largest || (uint64_t)st.st_size > search->largest_bytes) {
		str_replace(&search->largest, path);
		search->largest_bytes = st.st_size;
	}
}

static void note_file(struct folder_search *search, enum area area, const char *path)
{
	if (area == AREA_HOME && is_new(search, path) && !share_links_include(path))
		strv_push(&search->home_files, path + strlen(search->home) + 1);
	else if (area == AREA_TEMPORARY)
		count_file(search, path, &search->temporary);
	else if (area == AREA_IGNORED)
		count_file(search, path, &search->ignored);
}

static void note_cache(struct folder_search *search, const struct folder *folder)
{
	const char *name = strrchr(folder->path, '/') + 1;

	if ((folder->area == AREA_IGNORED || folder->area == AREA_HOME) &&
	    !strv_contains(&search->caches, name) && is_new(search, folder->path))
		strv_push(&search->caches, name);
}

static bool belongs_to_tools(const struct folder *outer, const char *name)
{
	if (outer->depth > 0 || outer->area == AREA_IGNORED || outer->area == AREA_TOOLS)
		return false;
	return name[0] == '.' || (outer->area == AREA_TEMPORARY && str_after(name, "claude-"));
}

static bool is_skipped(const struct folder *outer, const struct listing *listing, const char *name)
{
	if (outer->area == AREA_TEMPORARY && outer->depth == 0 && caches_match_temporary(name))
		return true;
	return str_eq(name, ".git") || (listing->is_venv && caches_match_venv_part(name));
}

/* NOLINTBEGIN(misc-no-recursion): PATH_MAX bounds it */

static void search_folder(struct folder_search *search, struct folder folder);

static void search_listing(struct folder_search *search, const struct folder *folder,
			   const struct listing *listing)
{
	for (size_t i = 0; folder->area != AREA_TOOLS && i < listing->files.len; i++) {
		const char *name = listing->files.items[i];
		AUTO_FREE char *path = xasprintf("%s/%s", folder->path, name);

		if (!is_skipped(folder, listing, name) && !belongs_to_tools(folder, name))
			note_file(search, folder->area, path);
	}
	for (size_t i = 0; i < listing->folders.len; i++) {
		const char *name = listing->folders.items[i];
		AUTO_FREE char *path = xasprintf("%s/%s", folder->path, name);
		struct folder inner = { path, folder->area, folder->depth + 1, folder->device };

		if (belongs_to_tools(folder, name))
			inner.area = AREA_TOOLS;
		if (!is_skipped(folder, listing, name) && !str_eq(path, search->clone) &&
		    (inner.area != AREA_TOOLS || inner.depth <= FOLDER_SEARCH_DOT_DEPTH_MAX))
			search_folder(search, inner);
	}
}

static void search_folder(struct folder_search *search, struct folder folder)
{
	AUTO(listing_free) struct listing listing = { 0 };

	if (caches_match_folder(folder.path)) {
		note_cache(search, &folder);
		return;
	}
	list_folder(search, &folder, &listing);
	if (note_if_repository(search, &folder, &listing))
		return;
	if (listing.is_cache || listing.is_venv)
		note_cache(search, &folder);
	if (!listing.is_cache || listing.is_venv)
		search_listing(search, &folder, &listing);
}

/* NOLINTEND(misc-no-recursion) */

void folder_search_repos(struct folder_search *search, const char *dir)
{
	search_folder(search, (struct folder){ .path = dir, .area = AREA_TOOLS });
}

/* After `git init ~`, the commits are work, but the dot files still are not. */
static void search_top_folder(struct folder_search *search, const char *path, enum area area)
{
	AUTO_FREE char *git_dir = xasprintf("%s/.git", path);
	AUTO(listing_free) struct listing listing = { 0 };
	struct folder top = { .path = path, .area = area };

	list_folder(search, &top, &listing);
	if (strv_contains(&listing.folders, ".git"))
		folder_search_repos(search, git_dir);
	search_listing(search, &top, &listing);
}

void folder_search_home(struct folder_search *search)
{
	search_top_folder(search, search->home, AREA_HOME);
}

void folder_search_temporary(struct folder_search *search, const char *dir)
{
	search_top_folder(search, dir, AREA_TEMPORARY);
}

void folder_search_ignored(struct folder_search *search, const char *path)
{
	struct stat st;

	if (lstat(path, &st) == 0 && S_ISDIR(st.st_mode))
		search_folder(search, (struct folder){ .path = path, .area = AREA_IGNORED });
	else
		note_file(search, AREA_IGNORED, path);
}

static void add_count(struct strv *parts, const char *bound, uint64_t count, const char *kind)
{
	if (count > 0)
		strv_push_owned(parts, xasprintf("%s%" PRIu64 " %s file%s", bound, count, kind,
						 plural(count)));
}

char *folder_search_describe_skipped(const struct folder_search *search)
{
	const char *bound = search->measured > FOLDER_SEARCH_MEASURED_MAX ? "at least " : "";
	AUTO_FREE char *caches = strv_join_some(&search->caches, CACHES_NAMED_MAX);
	AUTO(strv_free) struct strv parts = { 0 };
	AUTO_FREE char *counts = NULL;

	add_count(&parts, bound, search->ignored, "ignored");
	add_count(&parts, bound, search->temporary, "temporary");
	if (search->caches.len > 0)
		strv_push_owned(&parts, xasprintf("caches (%s)", caches));
	if (parts.len == 0)
		return NULL;
	counts = strv_join(&parts, ", ");
	if (!search->largest)
		return take_ptr(&counts);
	return xasprintf("%s; the largest file is %s (%s)", counts, search->largest,
			 units_size(search->largest_bytes).text);
}

void folder_search_free(struct folder_search *search)
{
	strv_free(&search->repos);
	strv_free(&search->home_files);
	strv_free(&search->failures);
	strv_free(&search->caches);
	free(search->largest);
}
