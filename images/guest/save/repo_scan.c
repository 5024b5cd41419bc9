#include "images/guest/save/repo_scan.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "images/guest/save/repair.h"

#define UNCOMMITTED_MESSAGE "Uncommitted work, saved by vmrun\n"
#define STAGED_MESSAGE "Staged work, saved by vmrun\n"
#define HOME_MESSAGE "Files in the home folder, saved by vmrun\n"

static int scan_repo(struct repo_scan *scan, struct err *err);

static void repo_scan_free(struct repo_scan *scan)
{
	snapshot_free(&scan->snapshot);
	candidates_free(&scan->candidates);
	repo_free(&scan->repo);
	repo_free(&scan->files_only);
	ref_list_free(&scan->refs);
	free(scan->name);
}

int scanner_tolerate(struct scanner *scanner, const char *dir, const struct err *err)
{
	AUTO_FREE char *line = xasprintf("in %s, %s", dir, err->text);

	if (!scanner->scope->best_effort)
		return -1;
	/* Test suites make and delete repositories all the time. One that has gone is no loss. */
	if (!repo_has(dir, "."))
		return 0;
	if (!strv_contains(&scanner->work->left_out, line))
		strv_push(&scanner->work->left_out, line);
	scanner->work->is_partial = true;
	return 0;
}

/* Returns whether dir is new to us in that role. Goes by inode, as a folder can have many paths. */
static bool mark_seen(struct scanner *scanner, const char *dir, const char *role)
{
	AUTO_FREE char *key = NULL;
	struct stat st;

	if (stat(dir, &st) < 0)
		return true;
	key = xasprintf("%s %ju %ju", role, (uintmax_t)st.st_dev, (uintmax_t)st.st_ino);
	return strset_add(&scanner->seen, key);
}

static bool has_repository(const struct repo_scan *scan)
{
	return !str_eq(scan->repo.git_dir, scan->scanner->save_repo->dir);
}

/* Files with no usable .git are saved as untracked files of the private repository. */
static void use_empty_repository(const struct scanner *scanner, struct repo *repo)
{
	str_replace(&repo->git_dir, scanner->save_repo->dir);
	str_replace(&repo->common_dir, scanner->save_repo->dir);
}

static void open_repository(struct repo_scan *scan, const char *dir, bool may_be_bare)
{
	struct scanner *scanner = scan->scanner;
	bool (*open_repo)(const char *, struct repo *) =
		may_be_bare && !repo_has(dir, ".git") ? repo_open_bare : repo_open;
	bool opened = open_repo(dir, &scan->repo);

	if (scanner->scope->crashed_root) {
		repair_repository(scanner->save_repo->user, &scan->repo);
		repo_free(&scan->repo);
		opened = open_repo(dir, &scan->repo);
	}
	if (opened && !repo_uses_sha256(&scan->repo))
		return;
	if (repo_has(scan->repo.common_dir, "objects")) {
		strv_push_owned(
			&scanner->work->left_out,
			xasprintf("git cannot open %s for its commits", scan->repo.git_dir));
		scanner->work->is_partial = true;
	}
	use_empty_repository(scanner, &scan->repo);
}

/* Whether the history is cut off where the clone's is not. The host would refuse such commits. */
static bool has_own_shallow_cut(const struct repo_scan *scan)
{
	AUTO(strv_free) struct strv roots = { 0 };

	repo_read_lines(scan->repo.common_dir, "shallow", &roots);
	for (size_t i = 0; i < roots.len; i++)
		if (!strv_contains(&scan->scanner->save_repo->shallow, roots.items[i]))
			return true;
	return false;
}

static void classify_history(struct repo_scan *scan, bool is_outside_clone)
{
	AUTO(remotes_free) struct remotes remotes = { 0 };
	bool is_download;

	repo_read_remotes(&scan->repo, &remotes);
	is_download = is_outside_clone && remotes.has_network && !remotes.has_host;
	scan->candidates.drops_old_history = is_download || has_own_shallow_cut(scan);
	scan->has_foreign_history = is_outside_clone || scan->candidates.drops_old_history;
}

/* Sets *tip to a commit of what is uncommitted, or to HEAD if nothing is. */
static int commit_files(struct repo_scan *scan, struct oid *tip, struct err *err)
{
	const struct snapshot *snapshot = &scan->snapshot;

	if (snapshot_commit(snapshot, &snapshot->tree, UNCOMMITTED_MESSAGE, tip, err) < 0)
		return -1;
	if (!str_eq(tip->hex, snapshot->head.hex))
		repo_refs_note_own(scan, tip->hex);
	return 0;
}

/* NOLINTBEGIN(misc-no-recursion): REPO_SCAN_DEPTH_MAX bounds it */

/* The outer tree keeps a gitlink for an unchanged submodule, and otherwise gets the inner files. */
static int scan_nested(struct repo_scan *outer, const struct ref *link, const char *top,
		       struct err *err)
{
	struct scanner *scanner = outer->scanner;
	AUTO(repo_scan_free)
	struct repo_scan scan = {
		.scanner = scanner,
		.name = xasprintf("%s/%s", outer->name[0] ? outer->name : "submodules", link->name),
	};
	bool in_foreign_repo = (outer->owner ?: outer)->has_foreign_history;
	const char *head = scan.snapshot.head.hex;
	size_t kept = scanner->work->saved.len;
	bool is_unchanged;

	open_repository(&scan, top, false);
	/* A worktree of the outer repository: scan_worktree() saves it, or else a later scan. */
	if (has_repository(&scan) && str_eq(scan.repo.common_dir, outer->repo.common_dir) &&
	    !link->oid.hex[0]) {
		strv_push(&scanner->search.repos, top);
		return 0;
	}
	classify_history(&scan, in_foreign_repo);
	if (scan_repo(&scan, err) < 0)
		return -1;
	if (!repo_refs_is_host_base(&scan, head))
		repo_refs_keep(&scan, scan.name, head);
	is_unchanged = link->oid.hex[0] && !scan.snapshot.changed &&
		       (in_foreign_repo ? str_eq(head, link->oid.hex)
					: repo_refs_is_host_base(&scan, head) &&
						  scanner->work->saved.len == kept);
	if (is_unchanged)
		snapshot_set_gitlink(&outer->snapshot, link->name, head);
	else if (snapshot_add_nested_files(&outer->snapshot, link->name, &scan.snapshot, err) < 0)
		return -1;
	return new_commits_select(&scan.candidates, &scanner->safe, &scanner->work->saved, err);
}

static int write_tree(struct repo_scan *scan, struct err *err)
{
	struct snapshot *snapshot = &scan->snapshot;

	if (snapshot_write(snapshot, scan->scanner->scope->best_effort, err) < 0)
		return -1;
	for (size_t i = 0; i < snapshot->left_out.len; i++)
		strv_push_owned(
			&scan->scanner->work->left_out,
			xasprintf("in %s, %s", scan->repo.top, snapshot->left_out.items[i]));
	return 0;
}

static int start_snapshot(struct repo_scan *scan, struct repo *repo, struct err *err)
{
	const struct scanner *scanner = scan->scanner;

	snapshot_init(&scan->snapshot, scanner->save_repo, repo, scanner->depth);
	return save_repo_disable_hooks(scanner->save_repo, repo, scanner->scope->crashed_root, err);
}

/* If git cannot compare the files with HEAD, a best-effort scan takes them all as untracked. */
static int read_status(struct repo_scan *scan, struct err *err)
{
	if (start_snapshot(scan, &scan->repo, err) == 0 && snapshot_scan(&scan->snapshot, err) == 0)
		return 0;
	if (!has_repository(scan) || scanner_tolerate(scan->scanner, scan->repo.top, err) < 0)
		return -1;
	scan->files_only.top = xstrdup(scan->repo.top);
	use_empty_repository(scan->scanner, &scan->files_only);
	if (start_snapshot(scan, &scan->files_only, err) < 0)
		return -1;
	return snapshot_scan(&scan->snapshot, err);
}

static int scan_working_tree(struct repo_scan *scan, struct err *err)
{
	struct snapshot *snapshot = &scan->snapshot;
	struct oid staged;

	if (read_status(scan, err) < 0)
		return -1;
	for (size_t i = 0; i < snapshot->nested.len; i++) {
		const struct ref *link = &snapshot->nested.items[i];
		AUTO_FREE char *top = xasprintf("%s/%s", scan->repo.top, link->name);

		if (scan_nested(scan, link, top, err) < 0 &&
		    scanner_tolerate(scan->scanner, top, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < snapshot->ignored.len; i++) {
		AUTO_FREE char *path =
			xasprintf("%s/%s", scan->repo.top, snapshot->ignored.items[i]);

		folder_search_ignored(&scan->scanner->search, path);
	}
	if (write_tree(scan, err) < 0 || repo_refs_keep_autostash(scan, err) < 0)
		return -1;
	if (!snapshot->staged_tree.hex[0])
		return 0;
	if (snapshot_commit(snapshot, &snapshot->staged_tree, STAGED_MESSAGE, &staged, err) < 0)
		return -1;
	repo_refs_keep_own(scan, "index", staged.hex);
	return 0;
}

/* The folder may be gone, or be another repository's now. A .git that dangles is still ours. */
static bool is_still_there(const struct repo *worktree)
{
	AUTO(repo_free) struct repo found = { 0 };

	return repo_has(worktree->top, ".git") &&
	       (!repo_open(worktree->top, &found) || str_eq(found.git_dir, worktree->git_dir));
}

static int scan_worktree(struct repo_scan *owner, const char *id, struct err *err)
{
	AUTO_FREE char *git_dir = xasprintf("%s/worktrees/%s", owner->repo.common_dir, id);
	AUTO_FREE char *link = repo_read_line(git_dir, "gitdir");
	AUTO_FREE char *head = xasprintf("worktrees/%s/HEAD", id);
	AUTO_FREE char *name = xasprintf("worktrees/%s", id);
	AUTO(repo_scan_free)
	struct repo_scan scan = { .scanner = owner->scanner,
				  .name = repo_refs_name(owner, name),
				  .owner = owner };
	const char *root = owner->scanner->scope->crashed_root ?: "";
	struct oid tip;

	if (repo_refs_read_root(owner, head, &tip, err) < 0)
		return -1;
	if (str_ends_with(link, "/.git"))
		link[strlen(link) - strlen("/.git")] = '\0';
	scan.repo = (struct repo){
		.top = xasprintf("%s/%s", link[0] == '/' ? root : git_dir, link + (link[0] == '/')),
		.git_dir = xstrdup(git_dir),
		.common_dir = xstrdup(owner->repo.common_dir),
	};
	if (link[0] && is_still_there(&scan.repo) &&
	    (scan_repo(&scan, err) < 0 || commit_files(&scan, &tip, err) < 0))
		return -1;
	if (!ref_list_has_oid(&owner->refs, "refs/heads/", tip.hex))
		repo_refs_keep(&scan, scan.name, tip.hex);
	return 0;
}

/* Once for each repository, however many working trees it has. */
static int scan_refs_and_worktrees(struct repo_scan *scan, struct err *err)
{
	AUTO_FREE char *worktrees = xasprintf("%s/worktrees", scan->repo.common_dir);
	AUTO_FREE char *modules = xasprintf("%s/modules", scan->repo.common_dir);
	AUTO(strv_free) struct strv ids = { 0 };

	/* A submodule that was removed leaves its repository there. */
	folder_search_repos(&scan->scanner->search, modules);
	if (repo_refs_keep_all(scan, err) < 0 || dir_list(worktrees, &ids, err) < 0)
		return -1;
	for (size_t i = 0; i < ids.len; i++) {
		AUTO_FREE char *dir = xasprintf("%s/%s", worktrees, ids.items[i]);

		if (scan_worktree(scan, ids.items[i], err) < 0 &&
		    scanner_tolerate(scan->scanner, dir, err) < 0)
			return -1;
	}
	return 0;
}

static int scan_repo(struct repo_scan *scan, struct err *err)
{
	struct scanner *scanner = scan->scanner;
	const struct repo *repo = &scan->repo;
	bool is_linked = !str_eq(repo->git_dir, repo->common_dir);
	bool is_first = !is_linked && mark_seen(scanner, repo->common_dir, "refs");
	int result = 0;

	if (scanner->depth == REPO_SCAN_DEPTH_MAX)
		return err_set(err, "%s is inside more than %d repositories", repo->top,
			       REPO_SCAN_DEPTH_MAX);
	scan->candidates.git = (struct save_git){ .save_repo = scanner->save_repo, .repo = repo };
	scan->candidates.start = scanner->scope->start;
	mark_seen(scanner, repo->top, "files");
	save_repo_borrow(scanner->save_repo, repo->common_dir);
	/* A worktree's repository may be in a folder that we do not search. */
	if (is_linked && !scan->owner)
		strv_push(&scanner->search.repos, repo->common_dir);

	scanner->depth++;
	if (!repo->is_bare)
		result = scan_working_tree(scan, err);
	if (result == 0 && is_first && has_repository(scan) &&
	    scan_refs_and_worktrees(scan, err) < 0)
		result = scanner_tolerate(scanner, repo->top, err);
	scanner->depth--;
	return result;
}

/* NOLINTEND(misc-no-recursion) */

int repo_scan_clone(struct scanner *scanner, const char *top, struct err *err)
{
	AUTO(repo_scan_free) struct repo_scan scan = { .scanner = scanner, .name = xstrdup("") };
	struct work_list *work = scanner->work;

	open_repository(&scan, top, false);
	repo_read_lines(scan.repo.common_dir, "shallow", &scanner->save_repo->shallow);
	if (scan_repo(&scan, err) < 0 || commit_files(&scan, &work->latest, err) < 0)
		return -1;
	work->head = scan.snapshot.head;
	if (work->latest.hex[0])
		strset_add(&scanner->safe, work->latest.hex);
	if (work->head.hex[0])
		strset_add(&scanner->safe, work->head.hex);
	return new_commits_select(&scan.candidates, &scanner->safe, &work->saved, err);
}

int repo_scan_other(struct scanner *scanner, const char *dir, const char *name, struct err *err)
{
	AUTO(repo_scan_free) struct repo_scan scan = { .scanner = scanner, .name = xstrdup(name) };
	struct oid tip;

	if (!mark_seen(scanner, dir, "files"))
		return 0;
	open_repository(&scan, dir, true);
	if (scan.repo.is_bare && !has_repository(&scan))
		return 0;
	classify_history(&scan, true);
	if (scan_repo(&scan, err) < 0 ||
	    (scan.repo.is_bare ? repo_refs_read_root(&scan, "HEAD", &tip, err)
			       : commit_files(&scan, &tip, err)) < 0)
		return -1;
	repo_refs_keep(&scan, name, tip.hex);
	return new_commits_select(&scan.candidates, &scanner->safe, &scanner->work->saved, err);
}

int repo_scan_home(struct scanner *scanner, struct err *err)
{
	AUTO(repo_scan_free) struct repo_scan scan = { .scanner = scanner };
	struct commit commit = { .parents = "",
				 .time_s = scanner->scope->start.tv_sec,
				 .message = HOME_MESSAGE };
	struct oid oid;

	scan.repo.top = xstrdup(scanner->scope->home);
	use_empty_repository(scanner, &scan.repo);
	if (start_snapshot(&scan, &scan.repo, err) < 0)
		return -1;
	snapshot_set_files(&scan.snapshot, &scanner->search.home_files);
	if (write_tree(&scan, err) < 0)
		return -1;
	commit.tree = scan.snapshot.tree;
	if (str_eq(commit.tree.hex, EMPTY_TREE))
		return 0;
	if (save_repo_write_commit(scanner->save_repo, &commit, &oid, err) < 0)
		return -1;
	repo_refs_keep(&scan, "home", oid.hex);
	return 0;
}
