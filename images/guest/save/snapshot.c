#include "images/guest/save/snapshot.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strset.h"
#include "common/limits/limits.h"
#include "common/os/dir.h"
#include "images/guest/save/index_copy.h"

/* How many fields come before the path in each kind of line that `git status` prints. */
#define CHANGED_FIELDS 8
#define UNMERGED_FIELDS 10

static void add_path(struct buf *paths, const char *path)
{
	buf_append(paths, path, strlen(path) + 1);
}

static bool is_nested_repo(const struct snapshot *snapshot, const char *path)
{
	for (size_t i = 0; i < snapshot->nested.len; i++)
		if (str_eq(snapshot->nested.items[i].name, path))
			return true;
	return false;
}

static void note_nested(struct snapshot *snapshot, const char *path)
{
	if (!is_nested_repo(snapshot, path))
		ref_list_add(&snapshot->nested, path, "");
}

/* Adds path to list; or to left_out, without reading the file, if it is over the limit. */
static void note_file(struct snapshot *snapshot, struct strv *list, const char *path)
{
	AUTO_FREE char *full = xasprintf("%s/%s", snapshot->git.repo->top, path);
	struct err why;
	struct stat st;

	if (lstat(full, &st) < 0 || (uint64_t)st.st_size <= limit_get(LIMIT_FILE_SIZE)) {
		strv_push(list, path);
		return;
	}
	limit_describe(LIMIT_FILE_SIZE, &why);
	strv_push_owned(&snapshot->left_out, xasprintf("'%s': %s", path, why.text));
}

static void note_tracked(struct snapshot *snapshot, const char *path, bool deleted)
{
	AUTO_FREE char *full = xasprintf("%s/%s", snapshot->git.repo->top, path);
	AUTO(repo_free) struct repo nested = { 0 };
	struct stat st;
	bool exists = lstat(full, &st) == 0;

	if (exists && !deleted && (S_ISREG(st.st_mode) || S_ISLNK(st.st_mode)))
		note_file(snapshot, &snapshot->modified, path);
	else if (exists || !snapshot->keeps_absent)
		index_info_remove(&snapshot->entries, path);
	if (exists && S_ISDIR(st.st_mode) && repo_open(full, &nested))
		note_nested(snapshot, path);
}

static const char *skip_fields(const char *line, int count)
{
	for (; count > 0 && strchr(line, ' '); count--)
		line = strchr(line, ' ') + 1;
	return line;
}

/* Whether a line of `git status` is only about something that the project's setup did. */
static bool is_from_setup(const struct snapshot *snapshot, const char *line)
{
	const char *path =
		str_after(line, "1 .") ? skip_fields(line, CHANGED_FIELDS) : str_after(line, "? ");

	return path && setup_files_is_untouched(&snapshot->setup, snapshot->git.repo->top, path);
}

/* Leaves the submodules that setup filled as the index has them. */
static void drop_nested_from_setup(struct snapshot *snapshot)
{
	struct ref_list kept = { 0 };

	for (size_t i = 0; i < snapshot->nested.len; i++) {
		const struct ref *link = &snapshot->nested.items[i];
		AUTO_FREE char *path = xasprintf("%s/", link->name);

		if (!setup_files_is_untouched(&snapshot->setup, snapshot->git.repo->top, path))
			ref_list_add(&kept, link->name, link->oid.hex);
	}
	ref_list_free(&snapshot->nested);
	snapshot->nested = kept;
}

/* Takes one line of `git status --porcelain=v2`. */
static void note_status(struct snapshot *snapshot, char *line)
{
	const char *rest;

	if ((rest = str_after(line, "# branch.oid "))) {
		snapshot->head = oid_parse(rest);
	} else if ((rest = str_after(line, "? ")) && str_ends_with(rest, "/")) {
		line[strlen(line) - 1] = '\0';
		note_nested(snapshot, rest);
	} else if (rest) {
		note_file(snapshot, &snapshot->untracked, rest);
		snapshot->changed = true;
	} else if ((rest = str_after(line, "! "))) {
		strv_push_owned(&snapshot->ignored,
				xstrndup(rest, strlen(rest) - str_ends_with(rest, "/")));
	} else if (str_after(line, "u ")) {
		index_info_remove(&snapshot->unmerged, skip_fields(line, UNMERGED_FIELDS));
		note_tracked(snapshot, skip_fields(line, UNMERGED_FIELDS), false);
		snapshot->changed = true;
	} else if ((rest = str_after(line, "1 ")) && rest[0]) {
		bool staged = !strchr(".D", rest[0]);

		if (rest[1] != '.') {
			note_tracked(snapshot, skip_fields(line, CHANGED_FIELDS), rest[1] == 'D');
			snapshot->has_staged |= staged;
		}
		snapshot->changed = true;
	}
}

void snapshot_init(struct snapshot *snapshot, const struct save_repo *save_repo,
		   const struct repo *repo, int depth)
{
	snapshot_free(snapshot);
	snapshot->index = xasprintf("%s/index-%d", save_repo->scratch_dir, depth);
	snapshot->git =
		(struct save_git){ .save_repo = save_repo, .repo = repo, .index = snapshot->index };
	index_copy_remove(snapshot->index);
}

void snapshot_set_files(struct snapshot *snapshot, const struct strv *paths)
{
	snapshot->changed = true;
	for (size_t i = 0; i < paths->len; i++)
		note_file(snapshot, &snapshot->untracked, paths->items[i]);
}

static int read_status(struct save_git git, struct strv *lines, struct err *err)
{
	const char *const *args = ARGV("status", "--porcelain=v2", "-z", "--branch",
				       "--no-ahead-behind", "--no-renames", "--untracked-files=all",
				       "--ignored=matching", "--ignore-submodules=dirty");
	struct repo unfiltered = *git.repo;
	int result;

	if (save_git_list(&git, args, '\0', lines, err) == 0)
		return 0;
	/* A failing filter stops git. With filters off, its file only shows as changed. */
	unfiltered.overrides = (struct strv){ 0 };
	git.repo = &unfiltered;
	result = save_repo_disable_hooks(git.save_repo, &unfiltered, true, err);
	if (result == 0)
		result = save_git_list(&git, args, '\0', lines, err);
	git.warned = NULL;
	if (result == 0)
		result = index_copy_forget_dates(&git, err);
	strv_free(&unfiltered.overrides);
	return result;
}

/* `git status` skips a folder that it cannot read, with a warning but with exit status 0. */
static void note_unreadable_folder(struct snapshot *snapshot)
{
	const char *top = snapshot->git.repo->top;
	AUTO_WALK FTS *tree = dir_walk(top, 0);
	FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		const char *path = entry->fts_level > 0 ? entry->fts_path + strlen(top) + 1 : ".";
		bool failed = entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS;

		if (!failed && entry->fts_info != FTS_D)
			continue;
		if (str_eq(entry->fts_name, ".git") || strv_contains(&snapshot->ignored, path) ||
		    is_nested_repo(snapshot, path)) {
			fts_set(tree, entry, FTS_SKIP);
		} else if (failed && entry->fts_errno != ENOENT) {
			strv_push_owned(&snapshot->left_out,
					xasprintf("git cannot read a folder (%s): '%s'",
						  strerror(entry->fts_errno), path));
			return;
		}
	}
}

int snapshot_scan(struct snapshot *snapshot, struct err *err)
{
	AUTO(strv_free) struct strv lines = { 0 };
	struct save_git git = snapshot->git;
	int rebuilt = index_copy_make(&git, &snapshot->nested, err);
	bool warned = false;

	git.warned = &warned;
	if (rebuilt < 0 || read_status(git, &lines, err) < 0)
		return -1;
	snapshot->keeps_absent = rebuilt && repo_has(git.repo->git_dir, "info/sparse-checkout");
	setup_files_read(git.repo->top, &snapshot->setup);
	drop_nested_from_setup(snapshot);
	for (size_t i = 0; i < lines.len; i++)
		if (!is_from_setup(snapshot, lines.items[i]))
			note_status(snapshot, lines.items[i]);
	if (warned)
		note_unreadable_folder(snapshot);
	return 0;
}

void snapshot_set_gitlink(struct snapshot *snapshot, const char *path, const char *commit)
{
	buf_printf(&snapshot->entries, "160000 %s\t", commit);
	add_path(&snapshot->entries, path);
}

int snapshot_add_nested_files(struct snapshot *snapshot, const char *path,
			      const struct snapshot *nested, struct err *err)
{
	const char *tree = nested->changed ? nested->tree.hex : nested->head.hex;
	const struct save_git git = { .save_repo = snapshot->git.save_repo };
	AUTO(strv_free) struct strv lines = { 0 };

	snapshot->changed = true;
	index_info_remove(&snapshot->entries, path);
	if (tree[0] &&
	    save_git_list(&git, ARGV("ls-tree", "-r", "-z", tree), '\0', &lines, err) < 0)
		return -1;
	for (size_t i = 0; i < lines.len; i++) {
		const char *line = lines.items[i];
		int len = (int)strcspn(line, "\t") + 1;

		buf_printf(&snapshot->entries, "%.*s%s/", len, line, path);
		add_path(&snapshot->entries, line + len);
	}
	return 0;
}

/* Git adds all of the files or none, so those that it fails on are found by halving. */
/* NOLINTNEXTLINE(misc-no-recursion): each call halves the count */
static int add_files(struct snapshot *snapshot, const struct save_git *git, char *const *paths,
		     size_t count, struct strset *failed, struct err *err)
{
	AUTO(buf_free) struct buf input = { 0 };
	AUTO_FREE char *others = NULL;

	for (size_t i = 0; i < count; i++)
		add_path(&input, paths[i]);
	if (index_copy_update(git, "--stdin", &input, err) == 0)
		return 0;
	if (snapshot->failures_left == 0)
		return -1;
	if (count > 1 && snapshot->failures_left > 1) {
		snapshot->failures_left--;
		if (add_files(snapshot, git, paths, count / 2, failed, err) < 0)
			return -1;
		return add_files(snapshot, git, paths + count / 2, count - count / 2, failed, err);
	}
	for (size_t i = 0; i < count; i++)
		strset_add(failed, paths[i]);
	others = count > 1 ? xasprintf(" and %zu more", count - 1) : xstrdup("");
	strv_push_owned(&snapshot->left_out,
			xasprintf("git cannot add '%s'%s: %s", paths[0], others, err->text));
	return 0;
}

/* Copies each untracked file's entry from the cache, which may hold others too. Both are sorted. */
static void add_cached_entries(struct snapshot *snapshot, const struct strv *cached,
			       const struct strset *failed)
{
	size_t next = 0;

	for (size_t i = 0; i < snapshot->untracked.len; i++) {
		const char *path = snapshot->untracked.items[i];
		int order = -1;

		while (order < 0 && next < cached->len) {
			order = strcmp(strchr(cached->items[next], '\t') + 1, path);
			next += order < 0;
		}
		if (order == 0)
			add_path(&snapshot->entries, cached->items[next]);
		else if (!strset_has(failed, path) && repo_has(snapshot->git.repo->top, path))
			strv_push_owned(&snapshot->left_out, xasprintf("git refuses '%s'", path));
	}
}

/* Uses an index that lasts between saves, so that a file is hashed again only if it changed. */
static int hash_untracked(struct snapshot *snapshot, struct err *err)
{
	AUTO_FREE char *cache = save_repo_cache_path(snapshot->git.save_repo, snapshot->git.repo);
	AUTO_FREE char *stale_lock = xasprintf("%s.lock", cache);
	struct save_git git = snapshot->git;
	AUTO(strv_free) struct strv cached = { 0 };
	AUTO(strset_free) struct strset failed = { 0 };

	if (snapshot->untracked.len == 0)
		return 0;
	git.index = cache;
	unlink(stale_lock);
	strv_sort(&snapshot->untracked);
	if (add_files(snapshot, &git, snapshot->untracked.items, snapshot->untracked.len, &failed,
		      err) < 0 ||
	    save_git_list(&git, ARGV("ls-files", "--stage", "-z"), '\0', &cached, err) < 0)
		return -1;
	add_cached_entries(snapshot, &cached, &failed);
	return 0;
}

int snapshot_write(struct snapshot *snapshot, bool best_effort, struct err *err)
{
	const struct save_git *git = &snapshot->git;
	AUTO(strset_free) struct strset failed = { 0 };

	if (!snapshot->changed)
		return 0;
	snapshot->failures_left = best_effort ? SNAPSHOT_FAILURES_MAX : 0;
	if (index_copy_update(git, "--index-info", &snapshot->unmerged, err) < 0 ||
	    (snapshot->has_staged && index_copy_write_tree(git, &snapshot->staged_tree, err) < 0) ||
	    hash_untracked(snapshot, err) < 0 ||
	    index_copy_update(git, "--index-info", &snapshot->entries, err) < 0 ||
	    add_files(snapshot, git, snapshot->modified.items, snapshot->modified.len, &failed,
		      err) < 0)
		return -1;
	return index_copy_write_tree(git, &snapshot->tree, err);
}

int snapshot_commit(const struct snapshot *snapshot, const struct oid *tree, const char *message,
		    struct oid *out, struct err *err)
{
	const char *head = snapshot->head.hex;
	AUTO_FREE char *parents = head[0] ? xasprintf("parent %s\n", head) : xstrdup("");
	AUTO(commit_free) struct commit commit = { .tree = oid_parse(EMPTY_TREE) };
	const struct save_repo *save_repo = snapshot->git.save_repo;

	*out = snapshot->head;
	if (!tree->hex[0])
		return 0;
	if (head[0] && save_repo_read_commit(save_repo, head, &commit, err) < 0)
		return -1;
	if (str_eq(commit.tree.hex, tree->hex))
		return 0;
	commit.tree = *tree;
	commit.parents = parents;
	commit.message = message;
	return save_repo_write_commit(save_repo, &commit, out, err);
}

void snapshot_free(struct snapshot *snapshot)
{
	if (snapshot->index)
		unlink(snapshot->index);
	free(snapshot->index);
	setup_files_free(&snapshot->setup);
	ref_list_free(&snapshot->nested);
	strv_free(&snapshot->left_out);
	buf_free(&snapshot->unmerged);
	buf_free(&snapshot->entries);
	strv_free(&snapshot->modified);
	strv_free(&snapshot->untracked);
	strv_free(&snapshot->ignored);
	*snapshot = (struct snapshot){ 0 };
}
