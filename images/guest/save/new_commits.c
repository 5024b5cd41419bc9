#include "images/guest/save/new_commits.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "images/guest/save/commit_copy.h"
#include "images/guest/save/start_time.h"

#define NAME_DIGITS 12

struct reflogs {
	struct candidates *candidates;
	const struct remotes *remotes;
	struct strset ids;
	struct strset parents; /* ids that are the parent of another, so git need not be asked */
};

static void reflogs_free(struct reflogs *reflogs)
{
	strset_free(&reflogs->ids);
	strset_free(&reflogs->parents);
}

/* An entry whose action is not understood only costs a closer look at its commits. */
static void note_entry(struct reflogs *reflogs, struct reflog_entry entry)
{
	if (entry.is_child)
		strset_add(&reflogs->parents, entry.old.hex);
	if (entry.is_child || entry.is_commit)
		strset_add(&reflogs->candidates->own, entry.new.hex);
	strset_add(&reflogs->ids, entry.old.hex);
	strset_add(&reflogs->ids, entry.new.hex);
}

static void read_reflog(struct reflogs *reflogs, const char *dir, const char *name)
{
	AUTO(strv_free) struct strv lines = { 0 };

	repo_read_lines(dir, name, &lines);
	for (size_t i = 0; i < lines.len; i++)
		note_entry(reflogs, reflog_parse(lines.items[i]));
}

/* Skips the stash, which is saved separately, and the branches of remotes outside the VM. */
static void read_log_folder(struct reflogs *reflogs, const char *git_dir)
{
	AUTO_FREE char *folder = xasprintf("%s/logs", git_dir);
	AUTO_WALK FTS *tree = dir_walk(folder, 0);
	FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		const char *ref = entry->fts_path + strlen(folder) + 1;

		if (entry->fts_level > 0 && entry->fts_info == FTS_F &&
		    !str_eq(ref, "refs/stash") && !remotes_outlast_vm(reflogs->remotes, ref) &&
		    start_time_precedes(&reflogs->candidates->start, entry->fts_statp))
			read_reflog(reflogs, folder, ref);
	}
}

static int read_log_files(struct reflogs *reflogs, struct err *err)
{
	const struct repo *repo = reflogs->candidates->git.repo;
	AUTO_FREE char *worktrees = xasprintf("%s/worktrees", repo->common_dir);
	AUTO(strv_free) struct strv ids = { 0 };

	read_log_folder(reflogs, repo->common_dir);
	if (dir_list(worktrees, &ids, err) < 0)
		return -1;
	for (size_t i = 0; i < ids.len; i++) {
		AUTO_FREE char *git_dir = xasprintf("%s/%s", worktrees, ids.items[i]);

		read_log_folder(reflogs, git_dir);
	}
	return 0;
}

static int read_reftable_logs(struct reflogs *reflogs, struct err *err)
{
	/* The form of a line of a reflog file. Git has no placeholder for the old id. */
	const char *format = "--format=" NULL_OID " %H%x09%gs";
	AUTO(strv_free) struct strv lines = { 0 };

	if (save_git_list(&reflogs->candidates->git,
			  ARGV("log", "--no-show-signature", "--walk-reflogs", format,
			       "--exclude=refs/remotes/*", "--exclude=refs/stash", "--all", "--"),
			  '\n', &lines, err) < 0)
		return -1;
	for (size_t i = 0; i < lines.len; i++)
		note_entry(reflogs, reflog_parse(lines.items[i]));
	return 0;
}

int new_commits_add_reflogs(struct candidates *candidates, const struct remotes *remotes,
			    const char *prefix, struct err *err)
{
	bool is_reftable = repo_uses_reftable(candidates->git.repo);
	AUTO(reflogs_free)
	struct reflogs reflogs = { .candidates = candidates, .remotes = remotes };
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(strv_free) struct strv ids = { 0 };

	if ((is_reftable ? read_reftable_logs : read_log_files)(&reflogs, err) < 0)
		return -1;
	strset_print(&reflogs.ids, "", &text);
	strv_split(&ids, buf_str(&text), text.len, '\n');
	for (size_t i = 0; i < ids.len; i++) {
		AUTO_FREE char *name =
			xasprintf("%s" REFLOG_FOLDER "%.*s", prefix, NAME_DIGITS, ids.items[i]);

		if (!strset_has(&reflogs.parents, ids.items[i]))
			ref_list_add(&candidates->from_reflogs, name, ids.items[i]);
	}
	return 0;
}

static int rev_list(const struct candidates *candidates, const char *const *args,
		    const struct buf *revs, struct strv *lines, struct err *err)
{
	struct save_git git = candidates->git;
	AUTO(strv_free) struct strv all = { 0 };

	git.input = revs;
	strv_extend(&all, ARGV("rev-list", "--ignore-missing", "--stdin"));
	strv_extend(&all, args);
	if (save_git_list(&git, strv_array(&all), '\n', lines, err) == 0)
		return 0;
	/* Its objects may still be readable, though git then cannot know where a shallow history
	 * ends. */
	git.repo = NULL;
	return save_git_list(&git, strv_array(&all), '\n', lines, err);
}

/* Lists each commit that is not safe yet: in new if the task made it, else in undated. */
static void split_by_certainty(const struct candidates *candidates, const struct ref_list *refs,
			       const struct strset *safe, struct buf *new, struct buf *undated)
{
	for (size_t i = 0; i < refs->len; i++) {
		const char *oid = refs->items[i].oid.hex;

		if (!strset_has(safe, oid))
			buf_printf(strset_has(&candidates->own, oid) ? new : undated, "%s\n", oid);
	}
}

/* Lists the commits that are work, as commit_copy_all() takes them. */
static int list_new_commits(const struct candidates *candidates, const struct strset *safe,
			    struct strv *commits, struct err *err)
{
	AUTO(buf_free) struct buf revs = { 0 };
	AUTO(buf_free) struct buf undated = { 0 };
	AUTO(buf_free) struct buf older = { 0 };
	AUTO(strv_free) struct strv dated = { 0 };

	split_by_certainty(candidates, &candidates->named, safe, &revs, &undated);
	split_by_certainty(candidates, &candidates->from_reflogs, safe, &revs, &undated);
	if (undated.len > 0 &&
	    rev_list(candidates, ARGV("--no-walk", "--timestamp"), &undated, &dated, err) < 0)
		return -1;
	for (size_t i = 0; i < dated.len; i++) {
		char *oid;

		if (strtoll(dated.items[i], &oid, 10) >= candidates->start.tv_sec)
			buf_printf(&revs, "%s\n", oid + 1);
		else if (candidates->drops_old_history)
			buf_printf(&older, "^%s\n", oid + 1);
	}
	if (revs.len == 0)
		return 0;
	buf_puts(&revs, buf_str(&older));
	strset_print(safe, "^", &revs);
	return rev_list(candidates, ARGV("--topo-order", "--reverse", "--parents"), &revs, commits,
			err);
}

/* Saves each of refs that is in work but not in except, or its copy if it has one. */
static void save_selected(const struct strset *work, const struct strset *except,
			  const struct ref_list *refs, const struct ref_list *copies,
			  struct strset *safe, struct ref_list *saved)
{
	for (size_t i = 0; i < refs->len; i++) {
		const char *oid = refs->items[i].oid.hex;
		const char *copy = ref_list_find(copies, oid);

		if (strset_has(work, oid) && !strset_has(except, oid) && strset_add(safe, oid))
			ref_list_add(saved, refs->items[i].name, copy[0] ? copy : oid);
	}
}

int new_commits_select(struct candidates *candidates, struct strset *safe, struct ref_list *saved,
		       struct err *err)
{
	AUTO(commit_copier_free)
	struct commit_copier copier = { .save_repo = candidates->git.save_repo,
					.drops_old_history = true };
	AUTO(strv_free) struct strv commits = { 0 };
	AUTO(strset_free) struct strset work = { 0 };
	AUTO(strset_free) struct strset parents = { 0 };

	if (list_new_commits(candidates, safe, &commits, err) < 0)
		return -1;
	for (size_t i = 0; i < commits.len; i++) {
		const char *line = commits.items[i];

		strset_add(&work, oid_parse(line).hex);
		for (const char *space = strchr(line, ' '); space; space = strchr(space + 1, ' '))
			strset_add(&parents, oid_parse(space + 1).hex);
	}
	if (candidates->drops_old_history && commit_copy_all(&copier, &commits, err) < 0)
		return -1;
	save_selected(&work, &(struct strset){ 0 }, &candidates->named, &copier.copies, safe,
		      saved);
	save_selected(&work, &parents, &candidates->from_reflogs, &copier.copies, safe, saved);
	return 0;
}

void candidates_free(struct candidates *candidates)
{
	ref_list_free(&candidates->named);
	ref_list_free(&candidates->from_reflogs);
	strset_free(&candidates->own);
}
