/* The work in a repository's refs, stashes and reflogs, and the names that it is saved under. */

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "images/guest/clone/offered_record.h"
#include "images/guest/save/repo_scan.h"

#define ORIGIN "refs/remotes/origin/"
#define PEELED "^{}"

void repo_refs_keep(struct repo_scan *scan, const char *name, const char *oid)
{
	struct repo_scan *owner = scan->owner ?: scan;
	struct ref_list *saved = &scan->scanner->work->saved;

	if (!oid[0])
		return;
	if (owner->has_foreign_history) {
		ref_list_add(&owner->candidates.named, name, oid);
	} else if (!ref_list_find(saved, name)[0]) {
		ref_list_add(saved, name, oid);
		strset_add(&scan->scanner->safe, oid);
	}
}

char *repo_refs_name(const struct repo_scan *scan, const char *name)
{
	return xasprintf("%s%s%s", scan->name, scan->name[0] ? "@" : "", name);
}

void repo_refs_note_own(struct repo_scan *scan, const char *oid)
{
	strset_add(&(scan->owner ?: scan)->candidates.own, oid);
}

void repo_refs_keep_own(struct repo_scan *scan, const char *name, const char *oid)
{
	AUTO_FREE char *full = repo_refs_name(scan, name);

	repo_refs_note_own(scan, oid);
	repo_refs_keep(scan, full, oid);
}

bool repo_refs_is_host_base(const struct repo_scan *scan, const char *oid)
{
	return scan->name[0] && strset_has(&scan->scanner->safe, oid) &&
	       str_eq(ref_list_find(&scan->refs, ORIGIN "base"), oid);
}

static struct save_git git_in(const struct repo_scan *scan, bool may_find_nothing)
{
	return (struct save_git){ .save_repo = scan->scanner->save_repo,
				  .repo = &scan->repo,
				  .may_find_nothing = may_find_nothing };
}

int repo_refs_read_root(const struct repo_scan *scan, const char *name, struct oid *out,
			struct err *err)
{
	const struct save_git git = git_in(scan, true);
	AUTO_FREE char *line = repo_read_line(scan->repo.git_dir, name);

	*out = oid_parse(line);
	if (out->hex[0] || !repo_uses_reftable(&scan->repo))
		return 0;
	return save_git_oid(&git, ARGV("rev-parse", "--quiet", "--verify", name), out, err);
}

static int keep_stashes(struct repo_scan *scan, struct err *err)
{
	const char *newest = ref_list_find(&scan->refs, "refs/stash");
	const struct save_git git = git_in(scan, false);
	AUTO(strv_free) struct strv oids = { 0 };

	repo_read_reflog(scan->repo.common_dir, "refs/stash", &oids);
	if (newest[0] && repo_uses_reftable(&scan->repo) &&
	    save_git_list(&git, ARGV("rev-list", "--walk-reflogs", "refs/stash", "--"), '\n', &oids,
			  err) < 0)
		return -1;
	if (newest[0] && !strv_contains(&oids, newest))
		strv_push(&oids, newest);
	for (size_t i = 0; i < oids.len; i++) {
		AUTO_FREE char *name = xasprintf("stash/%zu", i);

		repo_refs_keep_own(scan, name, oids.items[i]);
	}
	return 0;
}

/* `git show-ref -d` follows an annotated tag with its commit, as NAME^{}. */
static void keep_ref(struct repo_scan *scan, const struct ref *ref)
{
	AUTO_FREE char *name = repo_refs_name(scan, str_after(ref->name, "refs/") ?: ref->name);
	const char *oid = ref->oid.hex;

	if (str_ends_with(name, PEELED))
		name[strlen(name) - strlen(PEELED)] = '\0';
	if (str_after(ref->name, ORIGIN) && !scan->name[0])
		ref_list_add(&scan->scanner->work->origin_refs, ref->name, oid);
	if (str_after(ref->name, "refs/heads/")) {
		bool is_saved_as_head = scan->name[0] && str_eq(oid, scan->snapshot.head.hex);

		if (!is_saved_as_head && !repo_refs_is_host_base(scan, oid))
			repo_refs_keep(scan, name, oid);
	} else if (!str_eq(ref->name, "refs/stash")) {
		/* With refs/ in front, its name cannot clash with "stash", "index" and the like. */
		AUTO_FREE char *other = repo_refs_name(scan, ref->name);

		ref_list_add(&scan->candidates.named,
			     str_after(ref->name, "refs/tags/") ? name : other, oid);
	}
}

/* Git stops at a ref whose commit is lost, so a best-effort scan asks again without such refs. */
static int read_refs(struct repo_scan *scan, struct offered_record *offered, struct err *err)
{
	struct save_git git = git_in(scan, true);
	AUTO(strv_free) struct strv lines = { 0 };

	while (save_git_list(&git, ARGV("show-ref", "-d"), '\n', &lines, err) < 0) {
		if (git.skips_broken_refs ||
		    scanner_tolerate(scan->scanner, scan->repo.top, err) < 0)
			return -1;
		git.skips_broken_refs = true;
	}
	for (size_t i = 0; i < lines.len; i++) {
		const char *line = lines.items[i];
		bool is_users_tag = str_after(offered_record_name(line) ?: "", "refs/tags/") &&
				    offered_record_has(offered, line);

		if (i + 1 < lines.len && str_ends_with(lines.items[i + 1], PEELED))
			line = lines.items[++i];
		if (!is_users_tag)
			ref_list_add_line(&scan->refs, line);
	}
	return 0;
}

/* Whether the ref is as the host offered it, or is the local branch of such a one of origin's. */
static bool is_offered(struct offered_record *offered, const struct ref *ref)
{
	const char *branch = str_after(ref->name, "refs/heads/");
	AUTO_FREE char *line = xasprintf("%s %s", ref->oid.hex, ref->name);
	AUTO_FREE char *remote = branch ? xasprintf("%s " ORIGIN "%s", ref->oid.hex, branch) : NULL;

	return offered_record_has(offered, line) ||
	       (remote && offered_record_has(offered, remote)) || str_eq(ref->name, ORIGIN "HEAD");
}

int repo_refs_keep_all(struct repo_scan *scan, struct err *err)
{
	AUTO(offered_record_free) struct offered_record offered = { 0 };
	AUTO(remotes_free) struct remotes remotes = { 0 };
	AUTO_FREE char *prefix = repo_refs_name(scan, "");

	offered_record_read(scan->repo.common_dir, &offered);
	if (read_refs(scan, &offered, err) < 0)
		return -1;
	repo_read_remotes(&scan->repo, &remotes);
	for (size_t i = 0; i < scan->refs.len; i++)
		if (remotes_outlast_vm(&remotes, scan->refs.items[i].name))
			strset_add(&scan->scanner->safe, scan->refs.items[i].oid.hex);
	for (size_t i = 0; i < scan->refs.len; i++) {
		const struct ref *ref = &scan->refs.items[i];

		if (!is_offered(&offered, ref))
			keep_ref(scan, ref);
		else if (str_after(ref->name, "refs/heads/"))
			strset_add(&scan->scanner->safe, ref->oid.hex);
	}
	if (keep_stashes(scan, err) < 0)
		return -1;
	return new_commits_add_reflogs(&scan->candidates, &remotes, prefix, err);
}

int repo_refs_keep_autostash(struct repo_scan *scan, struct err *err)
{
	struct oid merging;

	if (repo_refs_read_root(scan, "MERGE_AUTOSTASH", &merging, err) < 0)
		return -1;
	repo_refs_keep_own(scan, "autostash", merging.hex);
	for (const char *const *file = ARGV("rebase-merge/autostash", "rebase-apply/autostash");
	     *file; file++) {
		AUTO_FREE char *line = repo_read_line(scan->repo.git_dir, *file);

		repo_refs_keep_own(scan, merging.hex[0] ? "autostash-rebase" : "autostash",
				   oid_parse(line).hex);
	}
	return 0;
}
