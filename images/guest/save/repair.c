#include "images/guest/save/repair.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "images/guest/clone/git.h"
#include "images/guest/layout.h"

struct patient {
	const struct user *user;
	const struct repo *repo;
	bool lost_objects;
};

static bool remove_empty_files(const char *dir)
{
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;
	bool found = false;

	dir_list(dir, &names, &ignored);
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, names.items[i]);
		struct stat st;

		if (lstat(path, &st) == 0 && st.st_size == 0)
			found |= unlink(path) == 0;
	}
	return found;
}

bool repair_objects(const char *git_dir)
{
	bool found = false;

	for (unsigned int first = 0; first <= UINT8_MAX; first++) {
		AUTO_FREE char *dir = xasprintf("%s/objects/%02x", git_dir, first);

		found |= remove_empty_files(dir);
	}
	return found;
}

/* Sets the one line of a file in the .git, or with NULL removes the file. */
static void put(const struct patient *patient, const char *name, const char *line)
{
	AUTO_FREE char *path = xasprintf("%s/%s", patient->repo->git_dir, name);
	AUTO_FREE char *text = line ? xasprintf("%s\n", line) : NULL;
	struct err ignored;

	unlink(path);
	if (text)
		file_write(path, text, strlen(text), 0644, &ignored);
}

static bool git_succeeds(const struct patient *patient, const char *const *args)
{
	AUTO_FREE char *git_dir = xasprintf("GIT_DIR=%s", patient->repo->git_dir);
	AUTO(git_free) struct git git = { 0 };
	struct err ignored;

	git_for_user(patient->user, patient->repo->top, &git);
	strv_extend(&git.env, ARGV(git_dir, "GIT_ALLOW_PROTOCOL=none", "GIT_REF_PARANOIA=0",
				   "GIT_COMMIT_GRAPH_PARANOIA=1"));
	return git_run(&git, args, NULL, &ignored) == 0;
}

/* The commits get a walk of their own: from git 2.43 on, --missing excuses absent commits too. */
static bool is_whole(const struct patient *patient, const char *oid)
{
	return git_succeeds(patient,
			    ARGV("rev-list", "--quiet", oid, "--not", "--remotes", "--")) &&
	       git_succeeds(patient,
			    ARGV("rev-list", "--quiet", "--objects", "--missing=allow-promisor",
				 oid, "--not", "--remotes", "--"));
}

/* Moves a ref that is empty, or whose commit is not all there, back along its log. */
static void repair_ref(const struct patient *patient, const char *ref, const char *fallback)
{
	AUTO_FREE char *line = repo_read_line(patient->repo->git_dir, ref);
	AUTO(strv_free) struct strv earlier = { 0 };
	struct oid oid = oid_parse(line);

	if (str_after(line, "ref: refs/") ||
	    (oid.hex[0] && (!patient->lost_objects || is_whole(patient, oid.hex))))
		return;
	put(patient, ref, fallback);
	repo_read_log(patient->repo->git_dir, ref, &earlier);
	for (size_t i = 0; i < MIN(earlier.len, REPAIR_LOG_ENTRIES_MAX); i++) {
		if (is_whole(patient, earlier.items[i])) {
			put(patient, ref, earlier.items[i]);
			return;
		}
	}
}

/* Or a save would find the broken commits there. Only the newest entries can be of those, and
 * each of them loses its old id, which may be broken too. */
static void repair_log(const struct patient *patient, const char *ref)
{
	AUTO_FREE char *name = xasprintf("logs/%s", ref);
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO(strv_free) struct strv kept = { 0 };
	AUTO_FREE char *text = NULL;

	if (!patient->lost_objects)
		return;
	repo_read_lines(patient->repo->git_dir, name, &lines);
	for (size_t i = 0; i < lines.len; i++) {
		const char *rest = strchr(lines.items[i], ' ') ?: " ";

		if (i + REPAIR_LOG_ENTRIES_MAX < lines.len)
			strv_push(&kept, lines.items[i]);
		else if (is_whole(patient, oid_parse(rest + 1).hex))
			strv_push_owned(&kept, xasprintf(NULL_OID "%s", rest));
	}
	text = strv_join(&kept, "\n");
	put(patient, name, kept.len > 0 ? text : NULL);
}

static void repair_refs(const struct patient *patient)
{
	AUTO_FREE char *refs = xasprintf("%s/refs", patient->repo->git_dir);
	AUTO_WALK FTS *tree = dir_walk(refs, 0);
	FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		const char *ref = entry->fts_path + strlen(patient->repo->git_dir) + 1;

		if (str_ends_with(ref, ".lock")) {
			fts_set(tree, entry, FTS_SKIP);
		} else if (entry->fts_info == FTS_F) {
			repair_ref(patient, ref, NULL);
			repair_log(patient, ref);
		}
	}
}

void repair_repository(const struct user *user, const struct repo *repo)
{
	struct patient patient = { .user = user, .repo = repo };
	AUTO_FREE char *config = NULL;

	if (!repo_has(repo->git_dir, "objects"))
		return;
	config = xasprintf("%s/config", repo->git_dir);
	if (!git_succeeds(&patient, ARGV("config", "--list", "--file", config)))
		put(&patient, "config", NULL);
	patient.lost_objects = repair_objects(repo->git_dir);
	/* First, since git opens no repository without one. */
	repair_ref(&patient, "HEAD", "ref: refs/heads/" GUEST_BRANCH);
	repair_refs(&patient);
	repair_log(&patient, "HEAD");
	/* It may name what was lost, and would keep those files from being read again. */
	if (patient.lost_objects)
		put(&patient, "index", NULL);
}
