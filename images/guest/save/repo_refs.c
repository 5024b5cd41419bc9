#include "images/guest/save/repo_refs.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define ORIGIN "refs/remotes/origin/"
#define PEELED "^{}"

int place_tolerate(struct visits *visits, const char *dir, int result, const struct err *err)
{
	AUTO_FREE char *complaint = NULL;

	if (result == 0 || !visits->scope->takes_what_it_can)
		return result;
	/* A test's own repository may go at any moment. */
	if (!repo_has(dir, "."))
		return 0;
	complaint = xasprintf("in %s, %s", dir, err->text);
	if (!strv_contains(&visits->survey->left_out, complaint))
		strv_push(&visits->survey->left_out, complaint);
	visits->survey->is_partial = true;
	return 0;
}

void place_keep_as(struct place *place, const char *name, const char *oid)
{
	struct place *owner = place->owner ?: place;
	struct tips *saved = &place->visits->survey->saved;

	if (!oid[0])
		return;
	if (owner->is_selective) {
		tips_add(&owner->candidates.named, name, oid);
	} else if (!tips_find(saved, name)[0]) {
		tips_add(saved, name, oid);
		strset_add(&place->visits->safe, oid);
	}
}

char *place_qualify(const struct place *place, const char *name)
{
	return xasprintf("%s%s%s", place->name, place->name[0] ? "@" : "", name);
}

void place_note_made(struct place *place, const char *oid)
{
	strset_add(&(place->owner ?: place)->candidates.made, oid);
}

void place_keep_own(struct place *place, const char *name, const char *oid)
{
	AUTO_FREE char *full = place_qualify(place, name);

	place_note_made(place, oid);
	place_keep_as(place, full, oid);
}

bool place_was_given(const struct place *place, const char *oid)
{
	return place->name[0] && strset_has(&place->visits->safe, oid) &&
	       str_eq(tips_find(&place->refs, ORIGIN "base"), oid);
}

int place_read_root_ref(const struct place *place, const char *name, struct oid *out,
			struct err *err)
{
	const struct repo *repo = &place->repo;
	AUTO(vault_call_free) struct vault_call call = { .repo = repo, .may_find_nothing = true };
	AUTO_FREE char *line = repo_read_line(repo->git_dir, name);

	*out = oid_parse(line);
	if (out->hex[0] || !repo_uses_reftable(repo))
		return 0;
	if (vault_git(place->visits->vault, &call, ARGV("rev-parse", "--quiet", "--verify", name),
		      err) < 0)
		return -1;
	*out = oid_parse(buf_str(&call.io.out));
	return 0;
}

static int keep_stashes(struct place *place, struct err *err)
{
	const char *newest = tips_find(&place->refs, "refs/stash");
	AUTO(vault_call_free) struct vault_call call = { .repo = &place->repo };
	AUTO(strv_free) struct strv oids = { 0 };

	repo_read_log(place->repo.common_dir, "refs/stash", &oids);
	if (newest[0] && repo_uses_reftable(&place->repo) &&
	    vault_git_list(place->visits->vault, &call,
			   ARGV("rev-list", "--walk-reflogs", "refs/stash", "--"), '\n', &oids,
			   err) < 0)
		return -1;
	if (newest[0] && !strv_contains(&oids, newest))
		strv_push(&oids, newest);
	for (size_t i = 0; i < oids.len; i++) {
		AUTO_FREE char *name = xasprintf("stash/%zu", i);

		place_keep_own(place, name, oids.items[i]);
	}
	return 0;
}

/* `git show-ref -d` follows an annotated tag with its commit, as NAME^{}. */
static void keep_ref(struct place *place, const struct tip *ref)
{
	AUTO_FREE char *name = place_qualify(place, str_after(ref->name, "refs/") ?: ref->name);
	const char *oid = ref->oid.hex;

	if (str_ends_with(name, PEELED))
		name[strlen(name) - strlen(PEELED)] = '\0';
	if (str_after(ref->name, ORIGIN) && !place->name[0])
		tips_add(&place->visits->survey->pushed, ref->name, oid);
	if (str_after(ref->name, "refs/heads/")) {
		bool saved_anyway = place->name[0] && str_eq(oid, place->snapshot.head.hex);

		if (!saved_anyway && !place_was_given(place, oid))
			place_keep_as(place, name, oid);
	} else if (!str_eq(ref->name, "refs/stash")) {
		/* With refs/ in front, no name can clash with one of ours. */
		AUTO_FREE char *other = place_qualify(place, ref->name);

		tips_add(&place->candidates.named,
			 str_after(ref->name, "refs/tags/") ? name : other, oid);
	}
}

/* Git stops at a ref whose commit is lost. */
static int read_refs(struct place *place, struct err *err)
{
	struct visits *visits = place->visits;
	AUTO(vault_call_free)
	struct vault_call call = { .repo = &place->repo, .may_find_nothing = true };
	AUTO(strv_free) struct strv lines = { 0 };

	while (vault_git_list(visits->vault, &call, ARGV("show-ref", "-d"), '\n', &lines, err) <
	       0) {
		if (call.skips_broken_refs || place_tolerate(visits, place->repo.top, -1, err) < 0)
			return -1;
		call.skips_broken_refs = true;
	}
	for (size_t i = 0; i < lines.len; i++)
		if (i + 1 == lines.len || !str_ends_with(lines.items[i + 1], PEELED))
			tips_add_line(&place->refs, lines.items[i]);
	return 0;
}

int place_keep_refs(struct place *place, struct err *err)
{
	AUTO(remotes_free) struct remotes remotes = { 0 };
	AUTO_FREE char *prefix = place_qualify(place, "");

	if (read_refs(place, err) < 0)
		return -1;
	repo_read_remotes(&place->repo, &remotes);
	for (size_t i = 0; i < place->refs.len; i++)
		if (remotes_outlast_vm(&remotes, place->refs.items[i].name))
			strset_add(&place->visits->safe, place->refs.items[i].oid.hex);
	for (size_t i = 0; i < place->refs.len; i++)
		keep_ref(place, &place->refs.items[i]);
	if (keep_stashes(place, err) < 0)
		return -1;
	return candidates_add_logs(&place->candidates, &remotes, prefix, err);
}

int place_keep_autostash(struct place *place, struct err *err)
{
	struct oid merging;

	if (place_read_root_ref(place, "MERGE_AUTOSTASH", &merging, err) < 0)
		return -1;
	place_keep_own(place, "autostash", merging.hex);
	for (const char *const *file = ARGV("rebase-merge/autostash", "rebase-apply/autostash");
	     *file; file++) {
		AUTO_FREE char *line = repo_read_line(place->repo.git_dir, *file);

		place_keep_own(place, merging.hex[0] ? "autostash-rebase" : "autostash",
			       oid_parse(line).hex);
	}
	return 0;
}

int place_choose(struct place *place, struct err *err)
{
	return candidates_choose(&place->candidates, &place->visits->safe,
				 &place->visits->survey->saved, err);
}

void place_free(struct place *place)
{
	snapshot_free(&place->snapshot);
	candidates_free(&place->candidates);
	repo_free(&place->repo);
	repo_free(&place->files_only);
	tips_free(&place->refs);
	free(place->name);
}
