#include "bridge/git/objects.h"

#include "bridge/git/protocol.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "common/os/dir.h"
#include "common/os/spawn.h"

#define OBJECT_DIR GIT_WORKER_INBOX "/objects"
#define PACK_DIR OBJECT_DIR "/pack"

DEFINE_AUTO(git_odb, git_odb_free)
DEFINE_AUTO(git_odb_object, git_odb_object_free)
DEFINE_AUTO(git_repository, git_repository_free)

struct pack_scan {
	git_odb *pack;
	struct trees *trees;
	bool refused;
	struct err *err;
};

static int library_failure(struct err *err, const char *action)
{
	const git_error *cause = git_error_last();

	return err_set(err, "cannot %s: %s", action, cause ? cause->message : "no reason given");
}

int objects_check_size(bool is_file, uint64_t size, struct err *err)
{
	if (is_file && size > limit_get(LIMIT_FILE_SIZE))
		return limit_refuse(LIMIT_FILE_SIZE, err);
	if (!is_file && size > METADATA_SIZE_MAX)
		return err_set(err, "a commit, a tree or a tag is larger than %s",
			       units_size(METADATA_SIZE_MAX).text);
	return 0;
}

/* Reads the first line itself, since libgit2 cannot parse every commit that git accepts. */
static int check_commit(struct pack_scan *scan, const git_oid *id, struct err *err)
{
	AUTO(git_odb_object_free_ptr) git_odb_object *commit = NULL;
	struct cursor text, key, value;
	git_oid tree;

	if (git_odb_read(&commit, scan->pack, id) < 0)
		return library_failure(err, "read a pushed commit");
	text = cursor_over(git_odb_object_data(commit), git_odb_object_size(commit));
	if (!cursor_until(&text, ' ', &key) || !cursor_bytes(&text, OID_HEX_LEN, &value) ||
	    git_oid_fromstrn(&tree, value.at, value.left) < 0)
		return err_set(err, "commit %s is malformed", git_oid_tostr_s(id));
	return trees_check(scan->trees, &tree, err);
}

static int check_object(struct pack_scan *scan, const git_oid *id, struct err *err)
{
	git_object_t type;
	size_t size;

	if (git_odb_read_header(&size, &type, scan->pack, id) < 0)
		return library_failure(err, "read a pushed object");
	if (objects_check_size(type == GIT_OBJECT_BLOB, size, err) < 0)
		return -1;
	if (type == GIT_OBJECT_COMMIT)
		return check_commit(scan, id, err);
	return type == GIT_OBJECT_TREE ? trees_check(scan->trees, id, err) : 0;
}

static int visit_object(const git_oid *id, void *context)
{
	struct pack_scan *scan = context;

	scan->refused = check_object(scan, id, scan->err) < 0;
	return scan->refused ? GIT_EUSER : 0;
}

int objects_check_each(git_odb *pack, struct trees *trees, struct err *err)
{
	struct pack_scan scan = { .pack = pack, .trees = trees, .err = err };

	if (git_odb_foreach(pack, visit_object, &scan) < 0)
		return scan.refused ? -1 : library_failure(err, "list the pushed pack");
	return 0;
}

static int check_pack(const char *index, struct trees *trees, struct err *err)
{
	AUTO(git_odb_free_ptr) git_odb *pack = NULL;
	git_odb_backend *backend;

	if (git_odb_new(&pack) < 0 || git_odb_backend_one_pack(&backend, index) < 0 ||
	    git_odb_add_backend(pack, backend, 1) < 0)
		return library_failure(err, "open the pushed pack");
	return objects_check_each(pack, trees, err);
}

static int fsck_pack(const char *index, struct err *err)
{
	AUTO_FREE char *pack = xasprintf("%.*spack", (int)(strlen(index) - strlen("idx")), index);
	struct spawn git = { .argv = ARGV("git", "index-pack", "--fsck-objects", "--verify",
					  pack) };

	return spawn_check(&git, NULL, err);
}

static int check_packs(struct trees *trees, bool needs_fsck, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };

	if (dir_list(PACK_DIR, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *path = xasprintf(PACK_DIR "/%s", names.items[i]);

		if (!str_ends_with(path, ".idx"))
			continue;
		if ((needs_fsck && fsck_pack(path, err) < 0) || check_pack(path, trees, err) < 0)
			return -1;
	}
	return 0;
}

/* Asks git, since libgit2 cannot walk a shallow history. In doubt the answer is no. */
static bool is_ancestor(const char *older, const char *newer)
{
	struct spawn git = { .argv = ARGV("git", "merge-base", "--is-ancestor", older, newer) };
	struct err ignored;

	return spawn_check(&git, NULL, &ignored) == 0;
}

static int check_tip(git_odb *odb, struct update *update, struct err *err)
{
	git_object_t type;
	size_t size;
	git_oid id;

	if (git_oid_fromstr(&id, update->new_oid) < 0 ||
	    git_odb_read_header(&size, &type, odb, &id) < 0)
		return library_failure(err, "read a pushed tip");
	if (type != GIT_OBJECT_COMMIT)
		return err_set(err, "%s would point to a %s, not to a commit", update->ref,
			       git_object_type2string(type));
	update->fast_forward = update->old_oid[0] && is_ancestor(update->old_oid, update->new_oid);
	return 0;
}

int objects_check(struct push *push, bool needs_fsck, struct err *err)
{
	AUTO(git_odb_free_ptr) git_odb *all = NULL;
	AUTO(git_odb_free_ptr) git_odb *base = NULL;
	AUTO(git_repository_free_ptr) git_repository *repo = NULL;
	AUTO(trees_free) struct trees trees = { 0 };

	/* Its result is ignored: it fails for want of certificates, which reading does not need. */
	git_libgit2_init();
	/* Git has just hashed each new object. */
	git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
	if (git_odb_open(&all, OBJECT_DIR) < 0 ||
	    git_odb_open(&base, GIT_WORKER_BASE_OBJECTS) < 0 ||
	    git_repository_wrap_odb(&repo, all) < 0)
		return library_failure(err, "open the inbox");
	trees = (struct trees){ .repo = repo, .base = base };
	if (check_packs(&trees, needs_fsck, err) < 0)
		return -1;
	for (size_t i = 0; i < push->len; i++)
		if (push->items[i].new_oid[0] && check_tip(all, &push->items[i], err) < 0)
			return -1;
	return 0;
}
