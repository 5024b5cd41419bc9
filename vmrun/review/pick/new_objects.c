#include "vmrun/review/pick/new_objects.h"

/* Where libgit2 has had git_error_set_str() since 1.8. */
#if __has_include(<git2/sys/errors.h>)
#include <git2/sys/errors.h>
#endif

#include <string.h>

#include "common/os/file.h"
#include "vmrun/review/draft/tree_walk.h"
#include "vmrun/state/project/transfer.h"

DEFINE_AUTO(git_packbuilder, git_packbuilder_free)

struct packer {
	const struct scratch_repo *scratch;
	git_packbuilder *pack;
	bool partial;
};

static int add_object(const struct packer *packer, const git_oid *id, const char *name)
{
	if (git_odb_exists_ext(packer->scratch->checkout_objects, id, GIT_ODB_LOOKUP_NO_REFRESH))
		return 0;
	/* A file that was moved without ever being downloaded. */
	if (packer->partial && !git_odb_exists(packer->scratch->objects, id))
		return 0;
	return git_packbuilder_insert(packer->pack, id, name);
}

/* Enters only folders that differ, so changes_between() has limited the depth. */
static int add_entry(struct tree_walk *walk, const struct tree_entry *old,
		     const struct tree_entry *new, struct err *err)
{
	if (!new->mode || new->mode == GIT_FILEMODE_COMMIT)
		return 0;
	if (add_object(walk->context, &new->id, new->name) < 0)
		return err_git(err, "cannot collect the chosen files");
	return new->mode == GIT_FILEMODE_TREE ? tree_walk(walk, old->id, new->id, err) : 0;
}

static int add_trees(struct packer *packer, const git_oid *trees, size_t len, struct err *err)
{
	struct tree_walk walk = { packer->scratch->repo, add_entry, .context = packer };
	int result = 0;

	for (size_t i = 1; i < len && result == 0; i++)
		result = add_entry(&walk, &(struct tree_entry){ .id = trees[i - 1] },
				   &(struct tree_entry){ NULL, GIT_FILEMODE_TREE, trees[i] }, err);
	buf_free(&walk.path);
	return result;
}

static int write_chunk(void *data, size_t len, void *file)
{
	if (fd_write_all(*(int *)file, data, len) == 0)
		return 0;
	git_error_set_str(GIT_ERROR_OS, strerror(errno));
	return -1;
}

int new_objects_pack(const struct scratch_repo *scratch, const git_oid *trees, size_t len,
		     bool partial, int file, struct err *err)
{
	AUTO(git_packbuilder_free_ptr) git_packbuilder *pack = NULL;

	if (git_packbuilder_new(&pack, scratch->repo) < 0)
		return err_git(err, "cannot start a pack");
	if (add_trees(&(struct packer){ scratch, pack, partial }, trees, len, err) < 0)
		return -1;
	if (git_packbuilder_object_count(pack) == 0)
		return 0;
	if (git_packbuilder_foreach(pack, write_chunk, &file) < 0)
		return err_git(err, "cannot write a pack of the chosen files");
	return 0;
}

int new_objects_import(int file, const struct checkout *checkout, struct err *err)
{
	AUTO(git_free) struct git git = { 0 };

	if (transfer_is_empty(file))
		return 0;
	git_for_checkout(checkout, &git);
	if (git_run_files(&git, ARGV("index-pack", "--stdin"), file, SPAWN_NULL, err) < 0)
		return err_wrap(err, "cannot add the chosen files to %s", checkout->common_dir);
	return 0;
}
