#include "images/guest/save/commit_copy.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "images/guest/save/index_copy.h"

/* A line of `git ls-tree --long` is "MODE TYPE ID SIZE\tPATH", with the size padded. */
static void filter_entry(struct rewrite *rewrite, const char *line, struct buf *entries)
{
	const char *path = strchr(line, '\t') + 1;
	const char *size = strchr(strchr(line, ' ') + 1, ' ') + 1 + OID_HEX_LEN;
	uint64_t depth = 1;

	for (const char *c = path; *c; c++)
		depth += *c == '/';
	if (strtoull(size, NULL, 10) <= rewrite->file_max && depth <= limit_get(LIMIT_TREE_DEPTH))
		buf_printf(entries, "%.*s\t%s%c", (int)(size - line), line, path, '\0');
	else if (!strv_contains(&rewrite->dropped, path))
		strv_push(&rewrite->dropped, path);
}

/* An index takes no name that the host would refuse. */
static int filter_tree(struct rewrite *rewrite, struct oid *tree, struct err *err)
{
	const struct vault *vault = rewrite->vault;
	AUTO_FREE char *index = xasprintf("%s/index-rewrite", vault->scratch_dir);
	AUTO(buf_free) struct buf entries = { 0 };
	AUTO(vault_call_free) struct vault_call call = { .index = index };
	AUTO(strv_free) struct strv lines = { 0 };

	shadow_index_remove(index);
	if (vault_git_list(vault, &call, ARGV("ls-tree", "-r", "--long", "-z", tree->hex), '\0',
			   &lines, err) < 0)
		return -1;
	for (size_t i = 0; i < lines.len; i++)
		filter_entry(rewrite, lines.items[i], &entries);
	call.input = &entries;
	if (vault_git(vault, &call, ARGV("update-index", "-z", "--index-info"), err) < 0)
		return -1;
	call.input = NULL;
	if (vault_git(vault, &call, ARGV("write-tree", "--missing-ok"), err) < 0)
		return -1;
	*tree = oid_parse(buf_str(&call.io.out));
	return 0;
}

static int copy_commit(struct rewrite *rewrite, const char *oid, const char *parents,
		       struct err *err)
{
	AUTO(commit_free) struct commit commit = { 0 };
	struct oid copy;

	if (vault_read_commit(rewrite->vault, oid, &commit, err) < 0 ||
	    (rewrite->file_max && filter_tree(rewrite, &commit.tree, err) < 0) ||
	    vault_commit(rewrite->vault, commit.tree.hex, parents, commit.time_s, commit.message,
			 &copy, err) < 0)
		return -1;
	tips_add(&rewrite->copies, oid, copy.hex);
	return 0;
}

static int copy_line(struct rewrite *rewrite, const char *line, struct err *err)
{
	AUTO(buf_free) struct buf parents = { 0 };

	for (const char *space = strchr(line, ' '); space; space = strchr(space + 1, ' ')) {
		struct oid parent = oid_parse(space + 1);
		const char *copy;

		if (rewrite->cuts_history && !tips_find(&rewrite->copies, parent.hex)[0] &&
		    copy_commit(rewrite, parent.hex, "", err) < 0)
			return -1;
		copy = tips_find(&rewrite->copies, parent.hex);
		buf_printf(&parents, "parent %s\n", copy[0] ? copy : parent.hex);
	}
	return copy_commit(rewrite, oid_parse(line).hex, buf_str(&parents), err);
}

int rewrite_commits(struct rewrite *rewrite, const struct strv *commits, struct err *err)
{
	if (commits->len > REWRITE_COMMITS_MAX)
		return err_set(err, "there are more than %d commits to copy", REWRITE_COMMITS_MAX);
	for (size_t i = 0; i < commits->len; i++)
		if (copy_line(rewrite, commits->items[i], err) < 0)
			return -1;
	return 0;
}

void rewrite_free(struct rewrite *rewrite)
{
	tips_free(&rewrite->copies);
	strv_free(&rewrite->dropped);
}
