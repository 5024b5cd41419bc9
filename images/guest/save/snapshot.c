#include "images/guest/save/snapshot.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strset.h"
#include "common/limits/limits.h"
#include "images/guest/save/index_copy.h"

/* How many fields come before the path in each kind of line that `git status` prints. */
#define CHANGED_FIELDS 8
#define UNMERGED_FIELDS 10

static void add_path(struct buf *paths, const char *path)
{
	buf_append(paths, path, strlen(path) + 1);
}

static void note_nested(struct snapshot *snapshot, const char *path)
{
	for (size_t i = 0; i < snapshot->nested.len; i++)
		if (str_eq(snapshot->nested.items[i].name, path))
			return;
	tips_add(&snapshot->nested, path, "");
}

/* A file that is too large is not even read. */
static void note_file(struct snapshot *snapshot, struct strv *list, const char *path)
{
	AUTO_FREE char *full = xasprintf("%s/%s", snapshot->call.repo->top, path);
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
	AUTO_FREE char *full = xasprintf("%s/%s", snapshot->call.repo->top, path);
	AUTO(repo_free) struct repo nested = { 0 };
	struct stat st;
	bool exists = lstat(full, &st) == 0;

	if (exists && !deleted && (S_ISREG(st.st_mode) || S_ISLNK(st.st_mode)))
		note_file(snapshot, &snapshot->modified, path);
	else if (exists || !snapshot->keeps_absent)
		shadow_index_drop(&snapshot->entries, path);
	if (exists && S_ISDIR(st.st_mode) && repo_open(full, &nested))
		note_nested(snapshot, path);
}

static const char *skip_fields(const char *line, int count)
{
	for (; count > 0 && strchr(line, ' '); count--)
		line = strchr(line, ' ') + 1;
	return line;
}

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
		shadow_index_drop(&snapshot->unmerged, skip_fields(line, UNMERGED_FIELDS));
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

static void begin(struct snapshot *snapshot, const struct vault *vault, const struct repo *repo,
		  int depth)
{
	snapshot->vault = vault;
	snapshot->index = xasprintf("%s/index-%d", vault->scratch_dir, depth);
	snapshot->call = (struct vault_call){ .repo = repo, .index = snapshot->index };
}

void snapshot_list(struct snapshot *snapshot, const struct vault *vault, const struct repo *repo,
		   const struct strv *paths)
{
	begin(snapshot, vault, repo, 0);
	shadow_index_remove(snapshot->index);
	snapshot->changed = true;
	for (size_t i = 0; i < paths->len; i++)
		note_file(snapshot, &snapshot->untracked, paths->items[i]);
}

/* A filter that fails on one file stops git. With filters off, such a file shows as changed. */
static int read_status(struct snapshot *snapshot, struct strv *lines, struct err *err)
{
	const char *const *args = ARGV("status", "--porcelain=v2", "-z", "--branch",
				       "--no-ahead-behind", "--no-renames", "--untracked-files=all",
				       "--ignored=matching", "--ignore-submodules=dirty");
	struct repo unfiltered = *snapshot->call.repo;
	AUTO(vault_call_free)
	struct vault_call call = { .repo = &unfiltered, .index = snapshot->index };
	int result;

	if (vault_git_list(snapshot->vault, &snapshot->call, args, '\0', lines, err) == 0)
		return 0;
	unfiltered.settings = (struct strv){ 0 };
	result = vault_disarm(snapshot->vault, &unfiltered, true, err);
	if (result == 0)
		result = vault_git_list(snapshot->vault, &call, args, '\0', lines, err);
	strv_free(&unfiltered.settings);
	return result < 0 ? -1 : shadow_index_forget_dates(snapshot->vault, &snapshot->call, err);
}

int snapshot_scan(struct snapshot *snapshot, const struct vault *vault, const struct repo *repo,
		  int depth, struct err *err)
{
	AUTO(strv_free) struct strv lines = { 0 };
	const char *unread;
	int rebuilt;

	begin(snapshot, vault, repo, depth);
	rebuilt = shadow_index_make(vault, repo, snapshot->index, &snapshot->nested, err);
	if (rebuilt < 0 || read_status(snapshot, &lines, err) < 0)
		return -1;
	snapshot->keeps_absent = rebuilt && repo_has(repo->git_dir, "info/sparse-checkout");
	/* To git that is only worth a warning. */
	unread = strstr(buf_str(&snapshot->call.io.errors), "could not open directory");
	if (unread)
		strv_push_owned(&snapshot->left_out, xstrndup(unread, strcspn(unread, "\n")));
	for (size_t i = 0; i < lines.len; i++)
		note_status(snapshot, lines.items[i]);
	return 0;
}

void snapshot_link(struct snapshot *snapshot, const char *path, const char *commit)
{
	buf_printf(&snapshot->entries, "160000 %s\t", commit);
	add_path(&snapshot->entries, path);
}

int snapshot_graft(struct snapshot *snapshot, const char *path, const struct snapshot *nested,
		   struct err *err)
{
	const char *tree = nested->changed ? nested->tree.hex : nested->head.hex;
	AUTO(vault_call_free) struct vault_call call = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };

	snapshot->changed = true;
	shadow_index_drop(&snapshot->entries, path);
	if (tree[0] && vault_git_list(snapshot->vault, &call, ARGV("ls-tree", "-r", "-z", tree),
				      '\0', &lines, err) < 0)
		return -1;
	for (size_t i = 0; i < lines.len; i++) {
		const char *line = lines.items[i];
		int len = (int)strcspn(line, "\t") + 1;

		buf_printf(&snapshot->entries, "%.*s%s/", len, line, path);
		add_path(&snapshot->entries, line + len);
	}
	return 0;
}

static int update_index(const struct vault *vault, struct vault_call *call, const char *form,
			const struct buf *input, struct err *err)
{
	int result = 0;

	call->input = input;
	if (input->len > 0)
		result = vault_git(
			vault, call,
			ARGV("update-index", "--add", "--remove", "--replace", "-z", form), err);
	call->input = NULL;
	return result;
}

/* Git adds all of the files or none, so those that it fails on are found by halving. */
/* NOLINTNEXTLINE(misc-no-recursion): each call halves the count */
static int add_files(struct snapshot *snapshot, struct vault_call *call, char *const *paths,
		     size_t count, struct strset *failed, struct err *err)
{
	AUTO(buf_free) struct buf input = { 0 };
	AUTO_FREE char *others = NULL;

	for (size_t i = 0; i < count; i++)
		add_path(&input, paths[i]);
	if (update_index(snapshot->vault, call, "--stdin", &input, err) == 0)
		return 0;
	if (snapshot->failures_left == 0)
		return -1;
	if (count > 1 && snapshot->failures_left > 1) {
		snapshot->failures_left--;
		if (add_files(snapshot, call, paths, count / 2, failed, err) < 0)
			return -1;
		return add_files(snapshot, call, paths + count / 2, count - count / 2, failed, err);
	}
	for (size_t i = 0; i < count; i++)
		strset_add(failed, paths[i]);
	others = count > 1 ? xasprintf(" and %zu more", count - 1) : xstrdup("");
	strv_push_owned(&snapshot->left_out,
			xasprintf("git cannot add '%s'%s: %s", paths[0], others, err->text));
	return 0;
}

/* Both lists are sorted by path. The cache may also hold files that are no longer untracked. */
static void take_untracked(struct snapshot *snapshot, const struct strv *cached,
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
		else if (!strset_has(failed, path) && repo_has(snapshot->call.repo->top, path))
			strv_push_owned(&snapshot->left_out, xasprintf("git refuses '%s'", path));
	}
}

/* In an index that lasts, so that a file is hashed again only when it has changed. */
static int hash_untracked(struct snapshot *snapshot, struct err *err)
{
	AUTO_FREE char *cache = vault_cache_path(snapshot->vault, snapshot->call.repo);
	AUTO_FREE char *stale_lock = xasprintf("%s.lock", cache);
	AUTO(vault_call_free)
	struct vault_call call = { .repo = snapshot->call.repo, .index = cache };
	AUTO(strv_free) struct strv cached = { 0 };
	AUTO(strset_free) struct strset failed = { 0 };

	if (snapshot->untracked.len == 0)
		return 0;
	unlink(stale_lock);
	strv_sort(&snapshot->untracked);
	if (add_files(snapshot, &call, snapshot->untracked.items, snapshot->untracked.len, &failed,
		      err) < 0 ||
	    vault_git_list(snapshot->vault, &call, ARGV("ls-files", "--stage", "-z"), '\0', &cached,
			   err) < 0)
		return -1;
	take_untracked(snapshot, &cached, &failed);
	return 0;
}

static int write_tree(struct snapshot *snapshot, struct oid *out, struct err *err)
{
	if (vault_git(snapshot->vault, &snapshot->call, ARGV("write-tree", "--missing-ok"), err) <
	    0)
		return -1;
	*out = oid_parse(buf_str(&snapshot->call.io.out));
	return 0;
}

int snapshot_write(struct snapshot *snapshot, bool takes_what_it_can, struct err *err)
{
	const struct vault *vault = snapshot->vault;
	struct vault_call *call = &snapshot->call;
	AUTO(strset_free) struct strset failed = { 0 };

	if (!snapshot->changed)
		return 0;
	snapshot->failures_left = takes_what_it_can ? SNAPSHOT_FAILURES_MAX : 0;
	if (update_index(vault, call, "--index-info", &snapshot->unmerged, err) < 0 ||
	    (snapshot->has_staged && write_tree(snapshot, &snapshot->staged_tree, err) < 0) ||
	    hash_untracked(snapshot, err) < 0 ||
	    update_index(vault, call, "--index-info", &snapshot->entries, err) < 0 ||
	    add_files(snapshot, call, snapshot->modified.items, snapshot->modified.len, &failed,
		      err) < 0)
		return -1;
	return write_tree(snapshot, &snapshot->tree, err);
}

int snapshot_commit(const struct snapshot *snapshot, const struct oid *tree, const char *message,
		    struct oid *out, struct err *err)
{
	const char *head = snapshot->head.hex;
	AUTO_FREE char *parents = head[0] ? xasprintf("parent %s\n", head) : xstrdup("");
	AUTO(commit_free) struct commit parent = { .tree = oid_parse(EMPTY_TREE) };

	*out = snapshot->head;
	if (!tree->hex[0])
		return 0;
	if (head[0] && vault_read_commit(snapshot->vault, head, &parent, err) < 0)
		return -1;
	if (str_eq(parent.tree.hex, tree->hex))
		return 0;
	return vault_commit(snapshot->vault, tree->hex, parents, parent.time_s, message, out, err);
}

void snapshot_free(struct snapshot *snapshot)
{
	if (snapshot->index)
		unlink(snapshot->index);
	free(snapshot->index);
	tips_free(&snapshot->nested);
	strv_free(&snapshot->left_out);
	vault_call_free(&snapshot->call);
	buf_free(&snapshot->unmerged);
	buf_free(&snapshot->entries);
	strv_free(&snapshot->modified);
	strv_free(&snapshot->untracked);
	strv_free(&snapshot->ignored);
	*snapshot = (struct snapshot){ 0 };
}
