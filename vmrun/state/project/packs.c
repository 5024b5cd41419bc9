#include "vmrun/state/project/packs.h"

#include <fcntl.h>
#include <git2/odb_backend.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "vmrun/state/project/transfer.h"

#define STAGING_DIR "incoming" /* in base.git */

static char *pack_path(const struct project *project, const char *name, const char *suffix)
{
	return xasprintf("%s/objects/pack/%s%s", project->base_store, name, suffix);
}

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

static int stage_and_install(const struct project *project, const struct git *from, int list,
			     const char *staging, const char *prefix, struct strv *names,
			     struct err *err)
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
	strv_push_owned(names, xasprintf("%s%s", prefix, buf_str(&io.out)));
	return install(project, pack, index, names->items[names->len - 1], err);
}

int packs_add(const struct project *project, const struct git *from, int list, const char *prefix,
	      struct strv *names, struct err *err)
{
	AUTO_FREE char *staging = xasprintf("%s/" STAGING_DIR, project->base_store);
	struct err ignored;
	int result;

	if (dir_make(staging, 0700, err) < 0)
		return -1;
	result = stage_and_install(project, from, list, staging, prefix, names, err);
	dir_remove(staging, &ignored);
	return result;
}

int packs_names(const char *git_dir, struct strv *names, struct err *err)
{
	AUTO_FREE char *dir = xasprintf("%s/objects/pack", git_dir);
	AUTO(strv_free) struct strv files = { 0 };

	if (dir_list(dir, &files, err) < 0)
		return -1;
	for (size_t i = 0; i < files.len; i++) {
		AUTO_FREE char *name = xstrndup(files.items[i], strcspn(files.items[i], "."));

		if (str_ends_with(files.items[i], ".idx") && !strv_contains(names, name))
			strv_push(names, name);
	}
	return 0;
}

uint64_t packs_bytes(const struct project *project, const char *name)
{
	AUTO_FREE char *index = pack_path(project, name, ".idx");
	AUTO_FREE char *pack = pack_path(project, name, ".pack");
	struct stat st;

	return file_exists(index) && stat(pack, &st) == 0 ? st.st_size : 0;
}

int packs_open_odb(const struct project *project, const struct strv *names, git_odb **out,
		   struct err *err)
{
	if (libgit_init(err) < 0)
		return -1;
	if (git_odb_new(out) < 0)
		return err_git(err, "cannot open the base store");
	for (size_t i = 0; i < names->len; i++) {
		AUTO_FREE char *index = pack_path(project, names->items[i], ".idx");
		git_odb_backend *backend;

		if (git_odb_backend_one_pack(&backend, index) < 0 ||
		    git_odb_add_backend(*out, backend, 1) < 0)
			return err_git(err, "cannot read %s", index);
	}
	return 0;
}

int packs_remove(const struct project *project, const char *name, struct err *err)
{
	const char *const suffixes[] = { PACKS_SUFFIXES };

	for (size_t i = ARRAY_LEN(suffixes); i-- > 0;) {
		AUTO_FREE char *path = pack_path(project, name, suffixes[i]);

		if (dir_remove_synced(path, err) < 0)
			return -1;
	}
	return 0;
}

int packs_remove_leftovers(const struct project *project, struct err *err)
{
	AUTO_FREE char *staging = xasprintf("%s/" STAGING_DIR, project->base_store);
	AUTO_FREE char *dir = pack_path(project, "", "");
	AUTO(strv_free) struct strv files = { 0 };

	/* From here on we rely on what is listed, which a killed import may not have synced. */
	if (dir_remove(staging, err) < 0 || dir_sync(dir, err) < 0 ||
	    dir_list(dir, &files, err) < 0)
		return -1;
	for (size_t i = 0; i < files.len; i++) {
		const char *file = files.items[i];
		AUTO_FREE char *index = xasprintf("%.*s.idx", (int)strcspn(file, "."), file);
		AUTO_FREE char *path = pack_path(project, file, "");

		if (!strv_contains(&files, index) && dir_remove(path, err) < 0)
			return -1;
	}
	return 0;
}
