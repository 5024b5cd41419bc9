#include "bridge/hide/folder.h"

#include <search.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

struct folder *folder_new(struct folder *parent, const struct judge_entry *entry)
{
	struct folder *folder = xcalloc(1, sizeof(*folder));

	folder->entry = *entry;
	folder->depth = parent ? parent->depth + 1 : 0;
	folder->names = xcalloc(folder->depth + 1, sizeof(*folder->names));
	folder->path = xasprintf("%s/%s", folder->depth > 1 ? parent->path : "",
				 parent ? entry->name : "");
	folder->entry.name = strrchr(folder->path, '/') + 1;
	if (!parent)
		return folder;
	memcpy(folder->names, parent->names, parent->depth * sizeof(*folder->names));
	folder->names[parent->depth] = folder->entry.name;
	folder->parent = parent;
	folder->share = parent->share;
	folder->git_dir = parent->git_dir;
	folder->repository = parent->repository;
	folder->unhidden = parent->unhidden;
	folder->made_up = parent->made_up;
	return folder;
}

static bool read_rules(int fd, struct ignore_list *list)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (fd >= 0 && !facts_read(fd, JUDGE_RULE_FILE_BYTES_MAX, &text))
		return false;
	ignore_parse(list, cursor_over(text.data, text.len));
	return true;
}

static bool start_repository(struct folder *top, const struct facts *facts)
{
	struct repository *repository = xcalloc(1, sizeof(*repository));
	AUTO(buf_free) struct buf index = { 0 };

	*repository = (struct repository){ .top = top, .folds_case = facts->folds_case };
	top->repository = repository;
	if (facts_read(facts->files[FACT_INDEX], TRACKED_BYTES_MAX, &index))
		tracked_parse(&repository->tracked, cursor_over(index.data, index.len));
	return read_rules(facts->files[FACT_GLOBAL_EXCLUDES], &repository->excludes) &&
	       read_rules(facts->files[FACT_INFO_EXCLUDE], &repository->excludes);
}

static bool owns_repository(const struct folder *folder)
{
	return folder->repository && folder->repository->top == folder;
}

static size_t bytes_held(const struct folder *folder)
{
	const struct repository *repository = folder->repository;
	size_t bytes = sizeof(*folder) + 2 * strlen(folder->path) +
		       folder->depth * sizeof(*folder->names) + folder->ignores.bytes;

	if (owns_repository(folder))
		bytes += repository->excludes.bytes + repository->tracked.paths.cap +
			 repository->tracked.offsets.cap;
	return bytes;
}

static bool starts_git_dir(const struct folder *folder, const struct facts *facts)
{
	/* A submodule's stands within its parent's, and can be shared by itself. */
	if (folder->git_dir)
		return facts->is_git_dir &&
		       str_eq(folder->names[folder->git_dir->depth], "modules");
	return facts->is_git_dir || strcasecmp(folder->entry.name, ".git") == 0;
}

size_t folder_learn(struct folder *folder, const struct facts *facts)
{
	bool complete = !facts->incomplete;

	/* People keep worktrees inside a bare repository. */
	if (*facts->common_dir)
		folder->git_dir = NULL;
	if (starts_git_dir(folder, facts))
		folder->git_dir = folder;
	/* Git does not look inside what it ignores, for rules or for repositories. */
	if (folder->git_dir || folder->within.reason != HIDE_NOT)
		return bytes_held(folder);
	if (facts->is_top)
		complete &= start_repository(folder, facts);
	if (folder->repository)
		complete &= read_rules(facts->files[FACT_GITIGNORE], &folder->ignores);
	if (!complete && !folder->unhidden)
		folder->within.reason = HIDE_UNREADABLE;
	return bytes_held(folder);
}

const char *folder_ignores(const struct folder *dir, bool is_dir)
{
	const struct repository *repository = dir->repository;
	const struct ignore_rule *rule = NULL;
	const struct folder *top;

	if (!repository || strcasecmp(dir->names[dir->depth], ".git") == 0)
		return NULL;
	top = repository->top;
	for (const struct folder *at = dir; !rule && at != top->parent; at = at->parent)
		rule = ignore_match(&at->ignores, dir->names + at->depth,
				    dir->depth + 1 - at->depth, is_dir, repository->folds_case);
	if (!rule)
		rule = ignore_match(&repository->excludes, dir->names + top->depth,
				    dir->depth + 1 - top->depth, is_dir, repository->folds_case);
	return rule && !rule->negated ? rule->text : NULL;
}

char *folder_tracked_path(const struct folder *dir)
{
	struct buf path = { 0 };

	for (size_t i = dir->repository->top->depth; i <= dir->depth; i++) {
		buf_puts(&path, dir->names[i]);
		buf_puts(&path, i < dir->depth ? "/" : "");
	}
	return buf_take(&path);
}

static void keep(void *child)
{
	(void)child;
}

/* Its parent must still be there. */
void folder_free(struct folder *folder)
{
	if (owns_repository(folder)) {
		ignore_free(&folder->repository->excludes);
		tracked_free(&folder->repository->tracked);
		free(folder->repository);
	}
	tdestroy(folder->children, keep);
	ignore_free(&folder->ignores);
	free(folder->names);
	free(folder->path);
	free(folder->where);
	free(folder);
}
