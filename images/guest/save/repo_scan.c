#include "images/guest/save/repo_scan.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "images/guest/save/repair.h"
#include "images/guest/save/repo_refs.h"

#define UNCOMMITTED_MESSAGE "Uncommitted work, saved by vmrun\n"
#define STAGED_MESSAGE "Staged work, saved by vmrun\n"
#define HOME_MESSAGE "Files in the home folder, saved by vmrun\n"

static int visit(struct place *place, struct err *err);

/* By its inode, since a folder can have many paths. Returns whether this is the first time. */
static bool mark_seen(struct visits *visits, const char *dir, const char *as)
{
	AUTO_FREE char *key = NULL;
	struct stat st;

	if (stat(dir, &st) < 0)
		return true;
	key = xasprintf("%s %ju %ju", as, (uintmax_t)st.st_dev, (uintmax_t)st.st_ino);
	return strset_add(&visits->seen, key);
}

static bool has_repository(const struct place *place)
{
	return !str_eq(place->repo.git_dir, place->visits->vault->dir);
}

/* The files can still be saved, as those of an empty repository. */
static void do_without_repository(const struct visits *visits, struct repo *repo)
{
	str_replace(&repo->git_dir, visits->vault->dir);
	str_replace(&repo->common_dir, visits->vault->dir);
}

static void open_place(struct place *place, const char *dir, bool may_be_bare)
{
	struct visits *visits = place->visits;
	bool (*open_repo)(const char *, struct repo *) =
		may_be_bare && !repo_has(dir, ".git") ? repo_open_bare : repo_open;
	bool opened = open_repo(dir, &place->repo);

	if (visits->scope->crashed_root) {
		repair_repository(visits->vault->user, &place->repo);
		repo_free(&place->repo);
		opened = open_repo(dir, &place->repo);
	}
	if (opened && !repo_uses_sha256(&place->repo))
		return;
	if (repo_has(place->repo.common_dir, "objects")) {
		strv_push_owned(
			&visits->survey->left_out,
			xasprintf("git cannot open %s for its commits", place->repo.git_dir));
		visits->survey->is_partial = true;
	}
	do_without_repository(visits, &place->repo);
}

/* Whether its history stops short of where the clone's does, so that the host would refuse it. */
static bool is_cut_off(const struct place *place)
{
	AUTO(strv_free) struct strv roots = { 0 };

	repo_read_lines(place->repo.common_dir, "shallow", &roots);
	for (size_t i = 0; i < roots.len; i++)
		if (!strv_contains(&place->visits->vault->shallow, roots.items[i]))
			return true;
	return false;
}

static void choose_rules(struct place *place, bool is_outside_clone)
{
	AUTO(remotes_free) struct remotes remotes = { 0 };
	bool is_download;

	repo_read_remotes(&place->repo, &remotes);
	is_download = is_outside_clone && remotes.has_network && !remotes.has_host;
	place->candidates.cuts_history = is_download || is_cut_off(place);
	place->is_selective = is_outside_clone || place->candidates.cuts_history;
}

/* HEAD, plus a commit of what is uncommitted. */
static int commit_files(struct place *place, struct oid *tip, struct err *err)
{
	const struct snapshot *snapshot = &place->snapshot;

	if (snapshot_commit(snapshot, &snapshot->tree, UNCOMMITTED_MESSAGE, tip, err) < 0)
		return -1;
	if (!str_eq(tip->hex, snapshot->head.hex))
		place_note_made(place, tip->hex);
	return 0;
}

/* NOLINTBEGIN(misc-no-recursion): VISIT_DEPTH_MAX bounds it */

static int visit_nested(struct place *outer, const struct tip *link, const char *top,
			struct err *err)
{
	struct visits *visits = outer->visits;
	AUTO(place_free)
	struct place place = {
		.visits = visits,
		.name = xasprintf("%s/%s", outer->name[0] ? outer->name : "submodules", link->name),
	};
	bool in_selective = (outer->owner ?: outer)->is_selective;
	const char *head = place.snapshot.head.hex;
	size_t kept = visits->survey->saved.len;
	bool is_unchanged;

	open_place(&place, top, false);
	/* A worktree of the repository around it is saved as that, or else later by itself. */
	if (has_repository(&place) && str_eq(place.repo.common_dir, outer->repo.common_dir) &&
	    !link->oid.hex[0]) {
		strv_push(&visits->search.repos, top);
		return 0;
	}
	choose_rules(&place, in_selective);
	if (visit(&place, err) < 0)
		return -1;
	if (!place_was_given(&place, head))
		place_keep_as(&place, place.name, head);
	is_unchanged =
		link->oid.hex[0] && !place.snapshot.changed &&
		(in_selective ? str_eq(head, link->oid.hex)
			      : place_was_given(&place, head) && visits->survey->saved.len == kept);
	if (is_unchanged)
		snapshot_link(&outer->snapshot, link->name, head);
	else if (snapshot_graft(&outer->snapshot, link->name, &place.snapshot, err) < 0)
		return -1;
	return place_choose(&place, err);
}

static int write_files(struct place *place, struct err *err)
{
	struct snapshot *snapshot = &place->snapshot;

	if (snapshot_write(snapshot, place->visits->scope->takes_what_it_can, err) < 0)
		return -1;
	for (size_t i = 0; i < snapshot->left_out.len; i++)
		strv_push_owned(
			&place->visits->survey->left_out,
			xasprintf("in %s, %s", place->repo.top, snapshot->left_out.items[i]));
	return 0;
}

static int disarm(const struct visits *visits, struct repo *repo, struct err *err)
{
	return vault_disarm(visits->vault, repo, visits->scope->crashed_root != NULL, err);
}

static int scan_as(struct place *place, struct repo *repo, struct err *err)
{
	struct visits *visits = place->visits;

	snapshot_free(&place->snapshot);
	if (disarm(visits, repo, err) < 0)
		return -1;
	return snapshot_scan(&place->snapshot, visits->vault, repo, visits->depth, err);
}

static int scan_files(struct place *place, struct err *err)
{
	if (scan_as(place, &place->repo, err) == 0)
		return 0;
	if (!has_repository(place) || place_tolerate(place->visits, place->repo.top, -1, err) < 0)
		return -1;
	place->files_only.top = xstrdup(place->repo.top);
	do_without_repository(place->visits, &place->files_only);
	return scan_as(place, &place->files_only, err);
}

static int visit_files(struct place *place, struct err *err)
{
	struct snapshot *snapshot = &place->snapshot;
	struct oid staged;

	if (scan_files(place, err) < 0)
		return -1;
	for (size_t i = 0; i < snapshot->nested.len; i++) {
		const struct tip *link = &snapshot->nested.items[i];
		AUTO_FREE char *top = xasprintf("%s/%s", place->repo.top, link->name);

		if (place_tolerate(place->visits, top, visit_nested(place, link, top, err), err) <
		    0)
			return -1;
	}
	for (size_t i = 0; i < snapshot->ignored.len; i++) {
		AUTO_FREE char *path =
			xasprintf("%s/%s", place->repo.top, snapshot->ignored.items[i]);

		search_ignored(&place->visits->search, path);
	}
	if (write_files(place, err) < 0 || place_keep_autostash(place, err) < 0)
		return -1;
	if (!snapshot->staged_tree.hex[0])
		return 0;
	if (snapshot_commit(snapshot, &snapshot->staged_tree, STAGED_MESSAGE, &staged, err) < 0)
		return -1;
	place_keep_own(place, "index", staged.hex);
	return 0;
}

/* Its folder may have gone, or be another repository's by now. If we moved, its .git dangles. */
static bool is_still_there(const struct repo *worktree)
{
	AUTO(repo_free) struct repo found = { 0 };

	return repo_has(worktree->top, ".git") &&
	       (!repo_open(worktree->top, &found) || str_eq(found.git_dir, worktree->git_dir));
}

static int visit_worktree(struct place *owner, const char *id, struct err *err)
{
	AUTO_FREE char *git_dir = xasprintf("%s/worktrees/%s", owner->repo.common_dir, id);
	AUTO_FREE char *link = repo_read_line(git_dir, "gitdir");
	AUTO_FREE char *head = xasprintf("worktrees/%s/HEAD", id);
	AUTO_FREE char *name = xasprintf("worktrees/%s", id);
	AUTO(place_free)
	struct place place = { .visits = owner->visits,
			       .name = place_qualify(owner, name),
			       .owner = owner };
	const char *root = owner->visits->scope->crashed_root ?: "";
	struct oid tip;

	if (place_read_root_ref(owner, head, &tip, err) < 0)
		return -1;
	if (str_ends_with(link, "/.git"))
		link[strlen(link) - strlen("/.git")] = '\0';
	place.repo = (struct repo){
		.top = xasprintf("%s/%s", link[0] == '/' ? root : git_dir, link + (link[0] == '/')),
		.git_dir = xstrdup(git_dir),
		.common_dir = xstrdup(owner->repo.common_dir),
	};
	if (link[0] && is_still_there(&place.repo) &&
	    (visit(&place, err) < 0 || commit_files(&place, &tip, err) < 0))
		return -1;
	if (!tips_hold(&owner->refs, "refs/heads/", tip.hex))
		place_keep_as(&place, place.name, tip.hex);
	return 0;
}

/* What belongs to the repository, rather than to one of its working trees. */
static int visit_shared(struct place *place, struct err *err)
{
	AUTO_FREE char *worktrees = xasprintf("%s/worktrees", place->repo.common_dir);
	AUTO_FREE char *modules = xasprintf("%s/modules", place->repo.common_dir);
	AUTO(strv_free) struct strv ids = { 0 };

	/* A submodule that was removed leaves its repository there. */
	search_git_folder(&place->visits->search, modules);
	if (place_keep_refs(place, err) < 0 || dir_list(worktrees, &ids, err) < 0)
		return -1;
	for (size_t i = 0; i < ids.len; i++) {
		AUTO_FREE char *dir = xasprintf("%s/%s", worktrees, ids.items[i]);

		if (place_tolerate(place->visits, dir, visit_worktree(place, ids.items[i], err),
				   err) < 0)
			return -1;
	}
	return 0;
}

static int visit(struct place *place, struct err *err)
{
	struct visits *visits = place->visits;
	const struct repo *repo = &place->repo;
	bool is_linked = !str_eq(repo->git_dir, repo->common_dir);
	bool is_first = !is_linked && mark_seen(visits, repo->common_dir, "refs");
	int result = 0;

	if (visits->depth == VISIT_DEPTH_MAX)
		return err_set(err, "%s is inside more than %d repositories", repo->top,
			       VISIT_DEPTH_MAX);
	place->candidates.vault = visits->vault;
	place->candidates.repo = repo;
	place->candidates.start = visits->scope->start;
	mark_seen(visits, repo->top, "files");
	vault_borrow(visits->vault, repo->common_dir);
	/* Its repository may be where no search goes. */
	if (is_linked && !place->owner)
		strv_push(&visits->search.repos, repo->common_dir);

	visits->depth++;
	if (!repo->is_bare)
		result = visit_files(place, err);
	if (result == 0 && is_first && has_repository(place))
		result = place_tolerate(visits, repo->top, visit_shared(place, err), err);
	visits->depth--;
	return result;
}

/* NOLINTEND(misc-no-recursion) */

static int visit_as_clone(struct place *place, const char *top, struct err *err)
{
	struct visits *visits = place->visits;
	struct survey *survey = visits->survey;

	open_place(place, top, false);
	repo_read_lines(place->repo.common_dir, "shallow", &visits->vault->shallow);
	if (visit(place, err) < 0 || commit_files(place, &survey->latest, err) < 0)
		return -1;
	survey->head = place->snapshot.head;
	if (survey->latest.hex[0])
		strset_add(&visits->safe, survey->latest.hex);
	if (survey->head.hex[0])
		strset_add(&visits->safe, survey->head.hex);
	return place_choose(place, err);
}

int visit_clone(struct visits *visits, const char *top, struct err *err)
{
	AUTO(place_free) struct place place = { .visits = visits, .name = xstrdup("") };

	return place_tolerate(visits, top, visit_as_clone(&place, top, err), err);
}

static int visit_as_other(struct place *place, const char *dir, struct err *err)
{
	struct oid tip;

	open_place(place, dir, true);
	if (place->repo.is_bare && !has_repository(place))
		return 0;
	choose_rules(place, true);
	if (visit(place, err) < 0 ||
	    (place->repo.is_bare ? place_read_root_ref(place, "HEAD", &tip, err)
				 : commit_files(place, &tip, err)) < 0)
		return -1;
	place_keep_as(place, place->name, tip.hex);
	return place_choose(place, err);
}

int visit_other(struct visits *visits, const char *dir, const char *name, struct err *err)
{
	AUTO(place_free) struct place place = { .visits = visits, .name = xstrdup(name) };

	if (!mark_seen(visits, dir, "files"))
		return 0;
	return place_tolerate(visits, dir, visit_as_other(&place, dir, err), err);
}

static int visit_as_home(struct place *place, struct err *err)
{
	struct visits *visits = place->visits;
	struct oid commit;

	do_without_repository(visits, &place->repo);
	snapshot_list(&place->snapshot, visits->vault, &place->repo, &visits->search.home_files);
	if (disarm(visits, &place->repo, err) < 0 || write_files(place, err) < 0)
		return -1;
	if (str_eq(place->snapshot.tree.hex, EMPTY_TREE))
		return 0;
	if (vault_commit(visits->vault, place->snapshot.tree.hex, "", visits->scope->start.tv_sec,
			 HOME_MESSAGE, &commit, err) < 0)
		return -1;
	place_keep_as(place, "home", commit.hex);
	return 0;
}

int visit_home(struct visits *visits, struct err *err)
{
	const char *home = visits->scope->home;
	AUTO(place_free) struct place place = { .visits = visits };

	if (visits->search.home_files.len == 0)
		return 0;
	place.repo.top = xstrdup(home);
	return place_tolerate(visits, home, visit_as_home(&place, err), err);
}

void visits_free(struct visits *visits)
{
	search_free(&visits->search);
	strset_free(&visits->seen);
	strset_free(&visits->safe);
}
