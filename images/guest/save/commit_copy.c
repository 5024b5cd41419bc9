#include "images/guest/save/commit_copy.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "images/guest/save/index_copy.h"

/* A line of `git ls-tree --long` is "MODE TYPE ID SIZE\tPATH", with the size padded. */
static void filter_entry(struct commit_copier *copier, const char *line, struct buf *entries)
{
	const char *path = strchr(line, '\t') + 1;
	const char *size = strchr(strchr(line, ' ') + 1, ' ') + 1 + OID_HEX_LEN;
	uint64_t depth = 1;

	for (const char *c = path; *c; c++)
		depth += *c == '/';
	if (strtoull(size, NULL, 10) <= copier->file_max && depth <= limit_get(LIMIT_TREE_DEPTH))
		buf_printf(entries, "%.*s\t%s%c", (int)(size - line), line, path, '\0');
	else if (!strv_contains(&copier->dropped, path))
		strv_push(&copier->dropped, path);
}

/* Goes by way of an index, since git then drops the names that the host would refuse. */
static int filter_tree(struct commit_copier *copier, struct oid *tree, struct err *err)
{
	AUTO_FREE char *index = xasprintf("%s/index-filtered", copier->save_repo->scratch_dir);
	const struct save_git git = { .save_repo = copier->save_repo, .index = index };
	AUTO(buf_free) struct buf entries = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };

	index_copy_remove(index);
	if (save_git_list(&git, ARGV("ls-tree", "-r", "--long", "-z", tree->hex), '\0', &lines,
			  err) < 0)
		return -1;
	for (size_t i = 0; i < lines.len; i++)
		filter_entry(copier, lines.items[i], &entries);
	if (index_copy_update(&git, "--index-info", &entries, err) < 0)
		return -1;
	return index_copy_write_tree(&git, tree, err);
}

static int copy_commit(struct commit_copier *copier, const char *oid, const char *parents,
		       struct err *err)
{
	AUTO(commit_free) struct commit commit = { 0 };
	struct oid copy;

	if (save_repo_read_commit(copier->save_repo, oid, &commit, err) < 0 ||
	    (copier->file_max && filter_tree(copier, &commit.tree, err) < 0))
		return -1;
	commit.parents = parents;
	if (save_repo_write_commit(copier->save_repo, &commit, &copy, err) < 0)
		return -1;
	ref_list_add(&copier->copies, oid, copy.hex);
	return 0;
}

/* line is "ID PARENT...". */
static int copy_line(struct commit_copier *copier, const char *line, struct err *err)
{
	AUTO(buf_free) struct buf parents = { 0 };

	for (const char *space = strchr(line, ' '); space; space = strchr(space + 1, ' ')) {
		struct oid parent = oid_parse(space + 1);
		const char *copy;

		if (copier->drops_old_history && !ref_list_find(&copier->copies, parent.hex)[0] &&
		    copy_commit(copier, parent.hex, "", err) < 0)
			return -1;
		copy = ref_list_find(&copier->copies, parent.hex);
		buf_printf(&parents, "parent %s\n", copy[0] ? copy : parent.hex);
	}
	return copy_commit(copier, oid_parse(line).hex, buf_str(&parents), err);
}

int commit_copy_all(struct commit_copier *copier, const struct strv *commits, struct err *err)
{
	if (commits->len > COMMIT_COPY_MAX)
		return err_set(err, "there are more than %d commits to copy", COMMIT_COPY_MAX);
	for (size_t i = 0; i < commits->len; i++)
		if (copy_line(copier, commits->items[i], err) < 0)
			return -1;
	return 0;
}

void commit_copier_free(struct commit_copier *copier)
{
	ref_list_free(&copier->copies);
	strv_free(&copier->dropped);
}
