#include "cloud-init/guest/save/survey.h"

#include "cloud-init/guest/save/repair.h"
#include "cloud-init/guest/save/snapshot.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"

#define ORIGIN "refs/remotes/origin/"
#define UNCOMMITTED_MESSAGE "Uncommitted work, saved by vmrun\n"
#define STAGED_MESSAGE "Staged work, saved by vmrun\n"

struct walk {
	struct vault *vault;
	const char *crashed_root;
	struct survey *survey;
	int depth;
};

/* One working tree. Its commits are saved under "NAME@...", or with no prefix for the clone's. */
struct place {
	char *name;
	struct repo repo;
	struct snapshot snapshot;
	struct tips refs;
};

static int visit(struct walk *walk, struct place *place, struct err *err);

static void place_free(struct place *place)
{
	snapshot_free(&place->snapshot);
	repo_free(&place->repo);
	tips_free(&place->refs);
	free(place->name);
}

static void keep_as(struct walk *walk, const char *name, const char *oid)
{
	if (oid[0] && !tips_find(&walk->survey->saved, name)[0])
		tips_add(&walk->survey->saved, name, oid);
}

static void keep(struct walk *walk, const struct place *place, const char *name, const char *oid)
{
	AUTO_FREE char *full = xasprintf("%s%s%s", place->name, place->name[0] ? "@" : "", name);

	keep_as(walk, full, oid);
}

static bool open_repo(const struct walk *walk, const char *top, struct repo *out)
{
	if (walk->crashed_root)
		repair_repository(walk->vault->user, top);
	return repo_open(top, out);
}

static bool is_as_given(const struct place *place, const char *oid)
{
	return oid[0] && str_eq(tips_find(&place->refs, ORIGIN "base"), oid);
}

/*
 * Whether a nested repository's commit is no work of the agent's. The host could not take the
 * history of a shallow clone from elsewhere, and need not: its remote has it.
 */
static bool is_foreign(const struct place *place, const char *oid)
{
	if (!place->name[0])
		return false;
	return is_as_given(place, oid) || (repo_has(place->repo.common_dir, "shallow") &&
					   (tips_hold(&place->refs, "refs/remotes/", oid) ||
					    strv_contains(&place->snapshot.vault->shallow, oid)));
}

static int keep_tags(struct walk *walk, const struct place *place, struct err *err)
{
	AUTO(vault_call_free) struct vault_call call = { .repo = &place->repo };
	bool asked = false;

	for (size_t i = 0; i < place->refs.len; i++) {
		const struct tip *ref = &place->refs.items[i];
		const char *tag = str_after(ref->name, "refs/tags/");
		AUTO_FREE char *name = NULL;

		if (!tag || is_foreign(place, ref->oid.hex))
			continue;
		if (!asked && vault_git(walk->vault, &call,
					ARGV("rev-list", "--ignore-missing", "--tags", "--not",
					     "--branches", "--remotes", "HEAD", "--"),
					err) < 0)
			return -1;
		asked = true;
		/* An annotated tag's commit is listed as NAME^{}. */
		name = xasprintf("tags/%.*s", (int)strcspn(tag, "^"), tag);
		if (strstr(buf_str(&call.io.out), ref->oid.hex))
			keep(walk, place, name, ref->oid.hex);
	}
	return 0;
}

/* Only git can read the refs and logs of such a repository. */
static bool uses_reftable(const struct repo *repo)
{
	return repo_has(repo->common_dir, "reftable/tables.list");
}

/* Reads a ref outside refs/, by its path in the .git. *out is empty if it names no commit. */
static int read_root_ref(const struct walk *walk, const struct repo *repo, const char *name,
			 struct oid *out, struct err *err)
{
	AUTO(vault_call_free) struct vault_call call = { .repo = repo, .may_find_nothing = true };
	AUTO_FREE char *line = repo_read_line(repo->git_dir, name);

	*out = oid_parse(line);
	if (out->hex[0] || !uses_reftable(repo))
		return 0;
	if (vault_git(walk->vault, &call, ARGV("rev-parse", "--quiet", "--verify", name), err) < 0)
		return -1;
	*out = oid_parse(buf_str(&call.io.out));
	return 0;
}

static int keep_stashes(struct walk *walk, const struct place *place, struct err *err)
{
	const char *newest = tips_find(&place->refs, "refs/stash");
	AUTO(vault_call_free) struct vault_call call = { .repo = &place->repo };
	AUTO(strv_free) struct strv oids = { 0 };

	repo_read_log(place->repo.common_dir, "refs/stash", &oids);
	if (newest[0] && uses_reftable(&place->repo) &&
	    vault_git_list(walk->vault, &call,
			   ARGV("rev-list", "--walk-reflogs", "refs/stash", "--"), '\n', &oids,
			   err) < 0)
		return -1;
	if (newest[0] && !strv_contains(&oids, newest))
		strv_push(&oids, newest);
	for (size_t i = 0; i < oids.len; i++) {
		AUTO_FREE char *name = xasprintf("stash/%zu", i);

		keep(walk, place, name, oids.items[i]);
	}
	return 0;
}

static int keep_refs(struct walk *walk, struct place *place, struct err *err)
{
	AUTO(vault_call_free)
	struct vault_call call = { .repo = &place->repo, .may_find_nothing = true };
	AUTO(strv_free) struct strv lines = { 0 };

	if (vault_git_list(walk->vault, &call, ARGV("show-ref", "-d"), '\n', &lines, err) < 0)
		return -1;
	for (size_t i = 0; i < lines.len; i++)
		tips_add_line(&place->refs, lines.items[i]);
	for (size_t i = 0; i < place->refs.len; i++) {
		const struct tip *ref = &place->refs.items[i];
		bool saved_anyway =
			place->name[0] && str_eq(ref->oid.hex, place->snapshot.head.hex);

		if (str_after(ref->name, "refs/heads/") && !saved_anyway &&
		    !is_foreign(place, ref->oid.hex))
			keep(walk, place, str_after(ref->name, "refs/"), ref->oid.hex);
		if (str_after(ref->name, ORIGIN) && !place->name[0])
			tips_add(&walk->survey->pushed, ref->name, ref->oid.hex);
	}
	return keep_stashes(walk, place, err) < 0 ? -1 : keep_tags(walk, place, err);
}

/* A merge or a rebase holds what was uncommitted in a stash that nothing under refs/ names. */
static int keep_autostash(struct walk *walk, const struct place *place, struct err *err)
{
	struct oid merging;

	if (read_root_ref(walk, &place->repo, "MERGE_AUTOSTASH", &merging, err) < 0)
		return -1;
	keep(walk, place, "autostash", merging.hex);
	for (const char *const *file = ARGV("rebase-merge/autostash", "rebase-apply/autostash");
	     *file; file++) {
		AUTO_FREE char *line = repo_read_line(place->repo.git_dir, *file);

		keep(walk, place, "autostash", oid_parse(line).hex);
	}
	return 0;
}

/* NOLINTBEGIN(misc-no-recursion): SURVEY_DEPTH_MAX bounds it */

static int visit_nested(struct walk *walk, struct place *outer, const struct tip *link,
			struct err *err)
{
	AUTO_FREE char *top = xasprintf("%s/%s", outer->repo.top, link->name);
	AUTO(place_free)
	struct place place = {
		.name = xasprintf("%s/%s", outer->name[0] ? outer->name : "submodules", link->name),
	};
	const char *head = place.snapshot.head.hex;
	size_t kept = walk->survey->saved.len;

	if (!open_repo(walk, top, &place.repo))
		return err_set(err, "cannot open the repository in %s", top);
	/* A worktree of the repository around it is saved as that. */
	if (str_eq(place.repo.common_dir, outer->repo.common_dir) && !link->oid.hex[0])
		return 0;
	if (visit(walk, &place, err) < 0)
		return -1;
	if (!is_foreign(&place, head))
		keep_as(walk, place.name, head);
	if (!link->oid.hex[0] || !is_as_given(&place, head) || place.snapshot.changed ||
	    walk->survey->saved.len > kept)
		return snapshot_graft(&outer->snapshot, link->name, &place.snapshot, err);
	snapshot_link(&outer->snapshot, link->name, head);
	return 0;
}

static int visit_files(struct walk *walk, struct place *place, struct err *err)
{
	struct snapshot *snapshot = &place->snapshot;
	struct oid staged;

	if (snapshot_scan(snapshot, walk->vault, &place->repo, walk->depth, err) < 0)
		return -1;
	for (size_t i = 0; i < snapshot->nested.len; i++)
		if (visit_nested(walk, place, &snapshot->nested.items[i], err) < 0)
			return -1;
	if (snapshot_write(snapshot, err) < 0)
		return -1;
	for (size_t i = 0; i < snapshot->left_out.len; i++)
		strv_push_owned(&walk->survey->left_out, xasprintf("in %s, %s", place->repo.top,
								   snapshot->left_out.items[i]));
	if (keep_autostash(walk, place, err) < 0)
		return -1;
	if (!snapshot->staged_tree.hex[0])
		return 0;
	if (snapshot_commit(snapshot, &snapshot->staged_tree, STAGED_MESSAGE, &staged, err) < 0)
		return -1;
	keep(walk, place, "index", staged.hex);
	return 0;
}

static int visit_worktree(struct walk *walk, const struct place *owner, const char *id,
			  struct err *err)
{
	AUTO_FREE char *git_dir = xasprintf("%s/worktrees/%s", owner->repo.common_dir, id);
	AUTO_FREE char *link = repo_read_line(git_dir, "gitdir");
	AUTO_FREE char *head = xasprintf("worktrees/%s/HEAD", id);
	AUTO(place_free)
	struct place place = {
		.name = xasprintf("%s%sworktrees/%s", owner->name, owner->name[0] ? "@" : "", id),
	};
	const char *root = walk->crashed_root ? walk->crashed_root : "";
	struct oid tip;

	if (read_root_ref(walk, &owner->repo, head, &tip, err) < 0)
		return -1;
	if (str_ends_with(link, "/.git"))
		link[strlen(link) - strlen("/.git")] = '\0';
	place.repo = (struct repo){
		.top = xasprintf("%s/%s", link[0] == '/' ? root : git_dir, link + (link[0] == '/')),
		.git_dir = xstrdup(git_dir),
		.common_dir = xstrdup(owner->repo.common_dir),
	};
	if (link[0] && repo_has(place.repo.top, ".git") &&
	    (visit(walk, &place, err) < 0 || snapshot_commit(&place.snapshot, &place.snapshot.tree,
							     UNCOMMITTED_MESSAGE, &tip, err) < 0))
		return -1;
	if (!tips_hold(&owner->refs, "refs/heads/", tip.hex))
		keep_as(walk, place.name, tip.hex);
	return 0;
}

/* What belongs to the repository, rather than to one of its working trees. */
static int visit_shared(struct walk *walk, struct place *place, struct err *err)
{
	AUTO_FREE char *worktrees = xasprintf("%s/worktrees", place->repo.common_dir);
	AUTO(strv_free) struct strv ids = { 0 };

	if (!str_eq(place->repo.git_dir, place->repo.common_dir))
		return 0;
	if (keep_refs(walk, place, err) < 0 || dir_list(worktrees, &ids, err) < 0)
		return -1;
	for (size_t i = 0; i < ids.len; i++)
		if (visit_worktree(walk, place, ids.items[i], err) < 0)
			return -1;
	return 0;
}

static int visit(struct walk *walk, struct place *place, struct err *err)
{
	struct walk deeper = *walk;

	if (++deeper.depth > SURVEY_DEPTH_MAX)
		return err_set(err, "%s is inside more than %d repositories", place->repo.top,
			       SURVEY_DEPTH_MAX);
	vault_borrow(walk->vault, place->repo.common_dir);
	if (vault_disarm(walk->vault, &place->repo, walk->crashed_root != NULL, err) < 0)
		return -1;
	return visit_files(&deeper, place, err) < 0 ? -1 : visit_shared(&deeper, place, err);
}

/* NOLINTEND(misc-no-recursion) */

int survey_take(struct vault *vault, const char *clone, const char *crashed_root,
		struct survey *out, struct err *err)
{
	struct walk walk = { .vault = vault, .crashed_root = crashed_root, .survey = out };
	AUTO(place_free) struct place place = { .name = xstrdup("") };

	if (!repo_has(clone, "."))
		return err_set(err, "%s is gone", clone);
	if (!open_repo(&walk, clone, &place.repo)) {
		if (repo_has(clone, ".git"))
			strv_push_owned(
				&out->left_out,
				xasprintf("git cannot open %s/.git for its commits", clone));
		/* The files can still be saved, as those of an empty repository. */
		str_replace(&place.repo.git_dir, vault->dir);
		str_replace(&place.repo.common_dir, vault->dir);
	}
	if (visit(&walk, &place, err) < 0)
		return -1;
	/* Of two names that clash the first stays plain, and that should be the outer one. */
	tips_sort(&out->saved);
	out->head = place.snapshot.head;
	return snapshot_commit(&place.snapshot, &place.snapshot.tree, UNCOMMITTED_MESSAGE,
			       &out->latest, err);
}

void survey_print(const struct survey *survey, struct buf *out)
{
	buf_printf(out, "%s latest\n", survey->latest.hex);
	tips_print(&survey->saved, out);
	tips_print(&survey->pushed, out);
}

void survey_free(struct survey *survey)
{
	tips_free(&survey->saved);
	tips_free(&survey->pushed);
	strv_free(&survey->left_out);
}
