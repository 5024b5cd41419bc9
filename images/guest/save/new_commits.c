#include "images/guest/save/new_commits.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "images/guest/save/commit_copy.h"
#include "images/guest/save/start_time.h"

#define NAME_DIGITS 12

struct logs {
	struct candidates *candidates;
	const struct remotes *remotes;
	struct strset ids;
	struct strset parents; /* of other ids, which spares asking git about an ordinary history */
};

static void logs_free(struct logs *logs)
{
	strset_free(&logs->ids);
	strset_free(&logs->parents);
}

/* Git does not translate these. An entry that is not understood only costs a closer look. */
static void take_entry(struct logs *logs, struct oid old, struct oid new, const char *message)
{
	bool is_child = false;

	for (const char *const *verb =
		     ARGV("commit: ", "commit (merge): ", "cherry-pick: ", "revert: ", "am: ");
	     *verb; verb++)
		is_child |= str_after(message, *verb) != NULL;
	if (is_child)
		strset_add(&logs->parents, old.hex);
	if (is_child || str_after(message, "commit"))
		strset_add(&logs->candidates->made, new.hex);
	strset_add(&logs->ids, old.hex);
	strset_add(&logs->ids, new.hex);
}

/* Each line is "OLD NEW WHO WHEN\tMESSAGE". */
static void read_log(struct logs *logs, const char *dir, const char *name)
{
	AUTO(strv_free) struct strv lines = { 0 };

	repo_read_lines(dir, name, &lines);
	for (size_t i = 0; i < lines.len; i++) {
		const char *line = lines.items[i];

		if (strlen(line) > OID_HEX_LEN)
			take_entry(logs, oid_parse(line), oid_parse(line + OID_HEX_LEN + 1),
				   (strchr(line, '\t') ?: "\t") + 1);
	}
}

/* Stashes are saved as such, and what a remote elsewhere once had is not ours to keep. */
static void read_log_folder(struct logs *logs, const char *git_dir)
{
	AUTO_FREE char *folder = xasprintf("%s/logs", git_dir);
	AUTO_WALK FTS *tree = dir_walk(folder, 0);
	FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		const char *ref = entry->fts_path + strlen(folder) + 1;

		if (entry->fts_level > 0 && entry->fts_info == FTS_F &&
		    !str_eq(ref, "refs/stash") && !remotes_outlast_vm(logs->remotes, ref) &&
		    start_time_precedes(&logs->candidates->start, entry->fts_statp))
			read_log(logs, folder, ref);
	}
}

static int read_log_files(struct logs *logs, const struct repo *repo, struct err *err)
{
	AUTO_FREE char *worktrees = xasprintf("%s/worktrees", repo->common_dir);
	AUTO(strv_free) struct strv ids = { 0 };

	read_log_folder(logs, repo->common_dir);
	if (dir_list(worktrees, &ids, err) < 0)
		return -1;
	for (size_t i = 0; i < ids.len; i++) {
		AUTO_FREE char *git_dir = xasprintf("%s/%s", worktrees, ids.items[i]);

		read_log_folder(logs, git_dir);
	}
	return 0;
}

static int read_reftable_logs(struct logs *logs, const struct repo *repo, struct err *err)
{
	AUTO(vault_call_free) struct vault_call call = { .repo = repo };
	AUTO(strv_free) struct strv lines = { 0 };

	if (vault_git_list(logs->candidates->vault, &call,
			   ARGV("log", "--no-show-signature", "--walk-reflogs", "--format=%H %gs",
				"--exclude=refs/remotes/*", "--exclude=refs/stash", "--all", "--"),
			   '\n', &lines, err) < 0)
		return -1;
	for (size_t i = 0; i < lines.len; i++)
		take_entry(logs, oid_parse(""), oid_parse(lines.items[i]),
			   (strchr(lines.items[i], ' ') ?: " ") + 1);
	return 0;
}

int candidates_add_logs(struct candidates *candidates, const struct remotes *remotes,
			const char *prefix, struct err *err)
{
	const struct repo *repo = candidates->repo;
	AUTO(logs_free) struct logs logs = { .candidates = candidates, .remotes = remotes };
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(strv_free) struct strv ids = { 0 };

	if ((repo_uses_reftable(repo) ? read_reftable_logs : read_log_files)(&logs, repo, err) < 0)
		return -1;
	strset_print(&logs.ids, "", &text);
	strv_split(&ids, buf_str(&text), text.len, '\n');
	for (size_t i = 0; i < ids.len; i++) {
		AUTO_FREE char *name =
			xasprintf("%s" REFLOG_FOLDER "%.*s", prefix, NAME_DIGITS, ids.items[i]);

		if (!strset_has(&logs.parents, ids.items[i]))
			tips_add(&candidates->logged, name, ids.items[i]);
	}
	return 0;
}

/* In the repository, where git knows at which commits a shallow history ends; or else, if git
 * cannot open that, by its objects alone. */
static int rev_list(const struct candidates *candidates, const char *const *args,
		    const struct buf *revs, struct strv *lines, struct err *err)
{
	AUTO(vault_call_free) struct vault_call call = { .repo = candidates->repo, .input = revs };
	AUTO(strv_free) struct strv all = { 0 };

	strv_extend(&all, ARGV("rev-list", "--ignore-missing", "--stdin"));
	strv_extend(&all, args);
	if (vault_git_list(candidates->vault, &call, strv_array(&all), '\n', lines, err) == 0)
		return 0;
	call.repo = NULL;
	return vault_git_list(candidates->vault, &call, strv_array(&all), '\n', lines, err);
}

static void sort_by_origin(const struct candidates *candidates, const struct tips *tips,
			   const struct strset *safe, struct buf *new, struct buf *undated)
{
	for (size_t i = 0; i < tips->len; i++) {
		const char *oid = tips->items[i].oid.hex;

		if (!strset_has(safe, oid))
			buf_printf(strset_has(&candidates->made, oid) ? new : undated, "%s\n", oid);
	}
}

/* Lists the commits that are work, as rewrite_commits() takes them. */
static int list_work(const struct candidates *candidates, const struct strset *safe,
		     struct strv *commits, struct err *err)
{
	AUTO(buf_free) struct buf revs = { 0 };
	AUTO(buf_free) struct buf undated = { 0 };
	AUTO(buf_free) struct buf older = { 0 };
	AUTO(strv_free) struct strv dated = { 0 };

	sort_by_origin(candidates, &candidates->named, safe, &revs, &undated);
	sort_by_origin(candidates, &candidates->logged, safe, &revs, &undated);
	if (undated.len > 0 &&
	    rev_list(candidates, ARGV("--no-walk", "--timestamp"), &undated, &dated, err) < 0)
		return -1;
	for (size_t i = 0; i < dated.len; i++) {
		char *oid;

		if (strtoll(dated.items[i], &oid, 10) >= candidates->start.tv_sec)
			buf_printf(&revs, "%s\n", oid + 1);
		else if (candidates->cuts_history)
			buf_printf(&older, "^%s\n", oid + 1);
	}
	if (revs.len == 0)
		return 0;
	buf_puts(&revs, buf_str(&older));
	strset_print(safe, "^", &revs);
	return rev_list(candidates, ARGV("--topo-order", "--reverse", "--parents"), &revs, commits,
			err);
}

static void keep_those_in(const struct strset *work, const struct strset *except,
			  const struct tips *tips, const struct tips *copies, struct strset *safe,
			  struct tips *saved)
{
	for (size_t i = 0; i < tips->len; i++) {
		const char *oid = tips->items[i].oid.hex;
		const char *copy = tips_find(copies, oid);

		if (strset_has(work, oid) && !strset_has(except, oid) && strset_add(safe, oid))
			tips_add(saved, tips->items[i].name, copy[0] ? copy : oid);
	}
}

int candidates_choose(struct candidates *candidates, struct strset *safe, struct tips *saved,
		      struct err *err)
{
	AUTO(rewrite_free)
	struct rewrite rewrite = { .vault = candidates->vault, .cuts_history = true };
	AUTO(strv_free) struct strv commits = { 0 };
	AUTO(strset_free) struct strset work = { 0 };
	AUTO(strset_free) struct strset parents = { 0 };

	if (list_work(candidates, safe, &commits, err) < 0)
		return -1;
	for (size_t i = 0; i < commits.len; i++) {
		const char *line = commits.items[i];

		strset_add(&work, oid_parse(line).hex);
		for (const char *space = strchr(line, ' '); space; space = strchr(space + 1, ' '))
			strset_add(&parents, oid_parse(space + 1).hex);
	}
	if (candidates->cuts_history && rewrite_commits(&rewrite, &commits, err) < 0)
		return -1;
	keep_those_in(&work, &(struct strset){ 0 }, &candidates->named, &rewrite.copies, safe,
		      saved);
	keep_those_in(&work, &parents, &candidates->logged, &rewrite.copies, safe, saved);
	return 0;
}

void candidates_free(struct candidates *candidates)
{
	tips_free(&candidates->named);
	tips_free(&candidates->logged);
	strset_free(&candidates->made);
}
