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

/* If the file cannot be read, every path counts as filtered. Only some files may define macros. */
static void read_attributes(struct filters *filters, int fd, bool has_macros,
			    struct ignore_list *list)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (fd < 0 || !filters_exist(filters))
		return;
	if (!facts_read(fd, JUDGE_RULE_FILE_BYTES_MAX, &text) ||
	    (has_macros && !attributes_learn_macros(filters, cursor_over(text.data, text.len))))
		ignore_add(list, "*", false);
	else
		attributes_parse(filters, cursor_over(text.data, text.len), list);
}

static void start_filters(struct folder *top, const struct facts *facts)
{
	struct repository *repository = top->repository;
	struct filters *filters = &repository->filters;
	size_t macros;

	filters->any_driver = facts->any_driver;
	strv_split(&filters->drivers, facts->drivers, strlen(facts->drivers), '\n');
	/* Each of the three may use a macro of another. */
	do {
		macros = filters->macros.len;
		ignore_free(&repository->global_filtered);
		ignore_free(&top->filtered);
		ignore_free(&repository->info_filtered);
		read_attributes(filters, facts->files[FACT_GLOBAL_ATTRIBUTES], true,
				&repository->global_filtered);
		read_attributes(filters, facts->files[FACT_GITATTRIBUTES], true, &top->filtered);
		read_attributes(filters, facts->files[FACT_INFO_ATTRIBUTES], true,
				&repository->info_filtered);
	} while (filters->macros.len > macros);
}

static void read_index(struct repository *repository, const struct facts *facts)
{
	AUTO(buf_free) struct buf index = { 0 };
	AUTO(buf_free) struct buf shared = { 0 };

	facts_read(facts->files[FACT_INDEX], TRACKED_BYTES_MAX, &index);
	facts_read(facts->files[FACT_SHARED_INDEX], TRACKED_BYTES_MAX, &shared);
	tracked_parse(&repository->tracked, cursor_over(index.data, index.len),
		      cursor_over(shared.data, shared.len));
	repository->local_marks = repository->tracked.marks &
				  (TRACKED_SKIP_WORKTREE |
				   (facts->assumes_all_unchanged ? 0 : TRACKED_ASSUME_UNCHANGED));
}

static bool start_repository(struct folder *top, const struct facts *facts)
{
	struct repository *repository = xcalloc(1, sizeof(*repository));

	*repository = (struct repository){ .top = top, .folds_case = facts->folds_case };
	top->repository = repository;
	read_index(repository, facts);
	start_filters(top, facts);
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
		       folder->depth * sizeof(*folder->names) + folder->ignores.bytes +
		       folder->filtered.bytes;

	if (owns_repository(folder))
		bytes += repository->excludes.bytes + repository->tracked.paths.cap +
			 repository->tracked.offsets.cap + repository->global_filtered.bytes +
			 repository->info_filtered.bytes;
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
	if (folder->repository && !folder->git_dir && !facts->is_top)
		read_attributes(&folder->repository->filters, facts->files[FACT_GITATTRIBUTES],
				false, &folder->filtered);
	/* Git does not look inside what it ignores, for ignore rules or for repositories. */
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

/* Matches the current entry of dir against rules that are relative to the folder base. */
static const struct ignore_rule *match(const struct ignore_list *list, const struct folder *base,
				       const struct folder *dir, bool is_dir)
{
	return ignore_match(list, dir->names + base->depth, dir->depth + 1 - base->depth, is_dir,
			    dir->repository->folds_case);
}

const char *folder_ignores(const struct folder *dir, bool is_dir)
{
	const struct repository *repository = dir->repository;
	const struct ignore_rule *rule = NULL;

	if (!repository || strcasecmp(dir->names[dir->depth], ".git") == 0)
		return NULL;
	for (const struct folder *at = dir; !rule && at != repository->top->parent; at = at->parent)
		rule = match(&at->ignores, at, dir, is_dir);
	if (!rule)
		rule = match(&repository->excludes, repository->top, dir, is_dir);
	return rule && !rule->negated ? rule->text : NULL;
}

const char *folder_filters(const struct folder *dir)
{
	const struct repository *repository = dir->repository;
	const struct ignore_rule *rule;

	if (!repository || !filters_exist(&repository->filters))
		return NULL;
	rule = match(&repository->info_filtered, repository->top, dir, false);
	for (const struct folder *at = dir; !rule && at != repository->top->parent; at = at->parent)
		rule = match(&at->filtered, at, dir, false);
	if (!rule)
		rule = match(&repository->global_filtered, repository->top, dir, false);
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
		filters_free(&folder->repository->filters);
		ignore_free(&folder->repository->global_filtered);
		ignore_free(&folder->repository->info_filtered);
		free(folder->repository);
	}
	tdestroy(folder->children, keep);
	ignore_free(&folder->ignores);
	ignore_free(&folder->filtered);
	free(folder->names);
	free(folder->path);
	free(folder->where);
	free(folder);
}
