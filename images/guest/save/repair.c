#include "images/guest/save/repair.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "images/guest/clone/git.h"
#include "images/guest/layout.h"

struct repair {
	const struct user *user;
	const struct repo *repo;
	bool lost_objects;
};

bool repair_objects(const char *git_dir)
{
	AUTO_FREE char *objects = xasprintf("%s/objects/.", git_dir);
	AUTO_WALK FTS *tree = dir_walk(objects, 0);
	bool found = false;
	FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		/* Loose objects are in objects/XX, beside objects/info and objects/pack. */
		if (entry->fts_level == 1 && entry->fts_namelen != 2)
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_level == 2 && entry->fts_info == FTS_F &&
			 entry->fts_statp->st_size == 0)
			found |= unlink(entry->fts_path) == 0;
	}
	return found;
}

/* Replaces a file in the .git with text and a newline, or with NULL removes it. */
static void put(const struct repair *repair, const char *name, const char *text)
{
	AUTO_FREE char *line = text ? xasprintf("%s\n", text) : NULL;

	repo_write_file(repair->repo->git_dir, name, line);
}

static bool git_succeeds(const struct repair *repair, const char *const *args)
{
	AUTO_FREE char *git_dir = xasprintf("GIT_DIR=%s", repair->repo->git_dir);
	AUTO(git_free) struct git git = { 0 };
	struct err ignored;

	git_for_user(repair->user, repair->repo->top, &git);
	strv_extend(&git.env, ARGV(git_dir, "GIT_ALLOW_PROTOCOL=none", "GIT_REF_PARANOIA=0",
				   "GIT_COMMIT_GRAPH_PARANOIA=1"));
	return git_run(&git, args, NULL, &ignored) == 0;
}

/* Two walks, since from git 2.43 on --missing excuses absent commits as well as files. */
static bool is_complete(const struct repair *repair, const char *oid)
{
	return git_succeeds(repair, ARGV("rev-list", "--quiet", oid, "--not", "--remotes", "--")) &&
	       git_succeeds(repair,
			    ARGV("rev-list", "--quiet", "--objects", "--missing=allow-promisor",
				 oid, "--not", "--remotes", "--"));
}

/* Moves a ref that is empty, or whose commit is not all there, back along its log. */
static void repair_ref(const struct repair *repair, const char *ref, const char *fallback)
{
	AUTO_FREE char *line = repo_read_line(repair->repo->git_dir, ref);
	AUTO(strv_free) struct strv earlier = { 0 };
	struct oid oid = oid_parse(line);

	if (str_after(line, "ref: refs/") ||
	    (oid.hex[0] && (!repair->lost_objects || is_complete(repair, oid.hex))))
		return;
	put(repair, ref, fallback);
	repo_read_reflog(repair->repo->git_dir, ref, &earlier);
	for (size_t i = 0; i < MIN(earlier.len, REPAIR_LOG_ENTRIES_MAX); i++) {
		if (is_complete(repair, earlier.items[i])) {
			put(repair, ref, earlier.items[i]);
			return;
		}
	}
}

/*
 * Drops broken commits from a reflog, where a save would find them. Only the newest entries can be
 * broken. Each of those that stays loses its old id, which may be broken too.
 */
static void repair_log(const struct repair *repair, const char *ref)
{
	AUTO_FREE char *name = xasprintf("logs/%s", ref);
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO(strv_free) struct strv kept = { 0 };
	AUTO_FREE char *text = NULL;

	if (!repair->lost_objects)
		return;
	repo_read_lines(repair->repo->git_dir, name, &lines);
	for (size_t i = 0; i < lines.len; i++) {
		const char *rest = strchr(lines.items[i], ' ') ?: " ";

		if (i + REPAIR_LOG_ENTRIES_MAX < lines.len)
			strv_push(&kept, lines.items[i]);
		else if (is_complete(repair, oid_parse(rest + 1).hex))
			strv_push_owned(&kept, xasprintf(NULL_OID "%s", rest));
	}
	text = strv_join(&kept, "\n");
	put(repair, name, kept.len > 0 ? text : NULL);
}

static void repair_refs(const struct repair *repair)
{
	AUTO_FREE char *refs = xasprintf("%s/refs", repair->repo->git_dir);
	AUTO_WALK FTS *tree = dir_walk(refs, 0);
	FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		const char *ref = entry->fts_path + strlen(repair->repo->git_dir) + 1;

		if (str_ends_with(ref, ".lock")) {
			fts_set(tree, entry, FTS_SKIP);
		} else if (entry->fts_info == FTS_F) {
			repair_ref(repair, ref, NULL);
			repair_log(repair, ref);
		}
	}
}

void repair_repository(const struct user *user, const struct repo *repo)
{
	struct repair repair = { .user = user, .repo = repo };
	AUTO_FREE char *config = NULL;

	if (!repo_has(repo->git_dir, "objects"))
		return;
	config = xasprintf("%s/config", repo->git_dir);
	if (!git_succeeds(&repair, ARGV("config", "--list", "--file", config)))
		put(&repair, "config", NULL);
	repair.lost_objects = repair_objects(repo->git_dir);
	/* First, since git opens no repository without a HEAD. */
	repair_ref(&repair, "HEAD", "ref: refs/heads/" GUEST_BRANCH);
	repair_refs(&repair);
	repair_log(&repair, "HEAD");
	/* The index may name lost objects, and would keep git from reading those files again. */
	if (repair.lost_objects)
		put(&repair, "index", NULL);
}
