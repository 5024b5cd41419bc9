#include "vmrun/project/packs.h"

#include <fcntl.h>
#include <git2/odb_backend.h>
#include <sys/stat.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "vmrun/project/libgit.h"
#include "vmrun/project/transfer.h"

/* In base.git, and outside the objects that guests see. */
#define STAGING_DIR "incoming"
#define RETIRED_FILE "retired" /* the packs whose objects are now in a merged one too */

#define RETIRED_FILE_MAX (1 << 20)

/* name is "pack-HASH". */
static char *pack_path(const struct project *project, const char *name, const char *suffix)
{
	return xasprintf("%s/objects/pack/%s%s", project->base_store, name, suffix);
}

/* The index comes last: git sees no pack without one. */
static int install(const struct project *project, const char *staged_pack, const char *staged_index,
		   const char *name, struct err *err)
{
	AUTO_FREE char *pack = pack_path(project, name, ".pack");
	AUTO_FREE char *promisor = pack_path(project, name, ".promisor");
	AUTO_FREE char *index = pack_path(project, name, ".idx");

	if (file_exists(index))
		return 0;
	if (project_is_partial(project) && file_write(promisor, "", 0, 0644, err) < 0)
		return -1;
	if (file_rename_synced(staged_pack, pack, err) < 0)
		return -1;
	return file_rename_synced(staged_index, index, err);
}

/* Sets *name, which the caller frees. */
static int stage_and_install(const struct project *project, const struct git *from, int list,
			     const char *staging, char **name, struct err *err)
{
	AUTO_FREE char *pack = xasprintf("%s/new.pack", staging);
	AUTO_FREE char *index = xasprintf("%s/new.idx", staging);
	AUTO_FD int fd = open(pack, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
	AUTO(git_free) struct git store = { 0 };
	AUTO(capture_free) struct capture io = { 0 };

	if (fd < 0)
		return err_sys(err, "cannot create %s", pack);
	git_for_store(project->base_store, &store);
	/* Without fsck, which many old histories fail. */
	if (transfer_pack(from, list, fd, err) < 0 ||
	    git_run(&store, ARGV("index-pack", pack), &io, err) < 0)
		return -1;
	buf_chomp(&io.out);
	*name = xasprintf("pack-%s", buf_str(&io.out));
	return install(project, pack, index, *name, err);
}

static int add_named(const struct project *project, const struct git *from, int list, char **name,
		     struct err *err)
{
	AUTO_FREE char *staging = xasprintf("%s/" STAGING_DIR, project->base_store);
	struct err ignored;
	int result;

	if (dir_make(staging, 0700, err) < 0)
		return -1;
	result = stage_and_install(project, from, list, staging, name, err);
	dir_remove(staging, &ignored);
	return result;
}

int packs_add(const struct project *project, const struct git *from, int list, struct err *err)
{
	AUTO_FREE char *name = NULL;

	return add_named(project, from, list, &name, err);
}

/* Appends the names of the whole packs, and removes the files of those that have no index. */
static int sweep(const struct project *project, struct strv *packs, struct err *err)
{
	AUTO_FREE char *dir = pack_path(project, "", "");
	AUTO(strv_free) struct strv files = { 0 };

	/* From here on we rely on what is listed, which a killed import may not have synced. */
	if (dir_sync(dir, err) < 0 || dir_list(dir, &files, err) < 0)
		return -1;
	for (size_t i = 0; i < files.len; i++) {
		const char *file = files.items[i];
		AUTO_FREE char *name = xstrndup(file, strcspn(file, "."));
		AUTO_FREE char *index = xasprintf("%s.idx", name);
		AUTO_FREE char *path = pack_path(project, file, "");

		if (str_eq(file, index))
			strv_push(packs, name);
		else if (!strv_contains(&files, index) && dir_remove(path, err) < 0)
			return -1;
	}
	return 0;
}

static const char *find_largest(const struct project *project, const struct strv *packs)
{
	const char *largest = packs->items[0];
	uint64_t most = 0;

	for (size_t i = 0; i < packs->len; i++) {
		AUTO_FREE char *path = pack_path(project, packs->items[i], ".pack");
		uint64_t bytes = dir_usage(path);

		if (bytes > most) {
			most = bytes;
			largest = packs->items[i];
		}
	}
	return largest;
}

static int append_id(const git_oid *oid, void *ids)
{
	buf_printf(ids, "%s\n", git_oid_tostr_s(oid));
	return 0;
}

static int list_pack(const struct project *project, const char *name, int list, struct err *err)
{
	AUTO_FREE char *index = pack_path(project, name, ".idx");
	AUTO(git_odb_free_ptr) git_odb *odb = NULL;
	AUTO(buf_free) struct buf ids = { 0 };
	git_odb_backend *backend;

	if (libgit_init(err) < 0)
		return -1;
	if (git_odb_new(&odb) < 0 || git_odb_backend_one_pack(&backend, index) < 0 ||
	    git_odb_add_backend(odb, backend, 1) < 0 || git_odb_foreach(odb, append_id, &ids) < 0)
		return err_git(err, "cannot read %s", index);
	if (fd_write_all(list, ids.data, ids.len) < 0)
		return err_sys(err, "cannot write in %s", project->dir);
	return 0;
}

/* Leaves out the largest pack, which holds the bulk of history, so that merging stays cheap. */
static int merge(const struct project *project, const struct strv *packs, const char *retired_path,
		 struct err *err)
{
	const char *largest = find_largest(project, packs);
	AUTO(git_free) struct git store = { 0 };
	AUTO(buf_free) struct buf retired = { 0 };
	AUTO_FREE char *merged = NULL;
	AUTO_FD int list = transfer_scratch(project, err);

	if (list < 0)
		return -1;
	for (size_t i = 0; i < packs->len; i++)
		if (packs->items[i] != largest &&
		    list_pack(project, packs->items[i], list, err) < 0)
			return -1;
	git_for_store(project->base_store, &store);
	if (add_named(project, &store, list, &merged, err) < 0)
		return -1;
	/* After a kill at this point, the next merge comes out as a pack that is already there. */
	for (size_t i = 0; i < packs->len; i++)
		if (packs->items[i] != largest && !str_eq(packs->items[i], merged))
			buf_printf(&retired, "%s\n", packs->items[i]);
	return file_replace(retired_path, retired.data, retired.len, err);
}

/*
 * A git that misses a pack lists the folder again, but a guest's listing can be seconds old. So
 * merged packs go only when their successor has long been in sight. sweep() takes the rest of each.
 */
static int unlist_retired(const struct project *project, const char *retired_path, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	struct stat st;

	if (stat(retired_path, &st) < 0 || llabs(time(NULL) - st.st_mtime) < PACKS_RETIRE_AFTER_S)
		return 0;
	if (file_read_lines(retired_path, RETIRED_FILE_MAX, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *index = pack_path(project, names.items[i], ".idx");

		if (dir_remove(index, err) < 0)
			return -1;
	}
	return dir_remove_synced(retired_path, err);
}

int packs_tidy(const struct project *project, struct err *err)
{
	AUTO_FREE char *staging = xasprintf("%s/" STAGING_DIR, project->base_store);
	AUTO_FREE char *retired_path = xasprintf("%s/" RETIRED_FILE, project->base_store);
	AUTO(strv_free) struct strv packs = { 0 };

	if (dir_remove(staging, err) < 0 || unlist_retired(project, retired_path, err) < 0 ||
	    sweep(project, &packs, err) < 0)
		return -1;
	if (packs.len <= PACKS_MERGE_ABOVE || file_exists(retired_path))
		return 0;
	return merge(project, &packs, retired_path, err);
}
