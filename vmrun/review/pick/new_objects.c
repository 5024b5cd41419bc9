#include "vmrun/review/pick/new_objects.h"

/* Where libgit2 has had git_error_set_str() since 1.8. */
#if __has_include(<git2/sys/errors.h>)
#include <git2/sys/errors.h>
#endif

#include <string.h>

#include "common/os/file.h"
#include "vmrun/state/project/transfer.h"

DEFINE_AUTO(git_packbuilder, git_packbuilder_free)

struct parcel {
	const struct bench *bench;
	git_packbuilder *pack;
	bool partial;
};

static int add_object(const struct parcel *parcel, const git_oid *id, const char *name)
{
	if (git_odb_exists_ext(parcel->bench->checkout_objects, id, GIT_ODB_LOOKUP_NO_REFRESH))
		return 0;
	/* A file that was moved without ever being downloaded. */
	if (parcel->partial && !git_odb_exists(parcel->bench->objects, id))
		return 0;
	return git_packbuilder_insert(parcel->pack, id, name);
}

/* Adds the tree id, and whatever in it differs from the tree old_id, which may be NULL. */
/* NOLINTNEXTLINE(misc-no-recursion): it descends only into changes, whose depth is limited */
static int add_tree(const struct parcel *parcel, const git_oid *old_id, const git_oid *id)
{
	AUTO(git_tree_free_ptr) git_tree *old_tree = NULL;
	AUTO(git_tree_free_ptr) git_tree *tree = NULL;

	if ((old_id && git_tree_lookup(&old_tree, parcel->bench->repo, old_id) < 0) ||
	    git_tree_lookup(&tree, parcel->bench->repo, id) < 0 || add_object(parcel, id, NULL) < 0)
		return -1;
	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
		const char *name = git_tree_entry_name(entry);
		const git_tree_entry *old = old_tree ? git_tree_entry_byname(old_tree, name) : NULL;
		git_object_t type = git_tree_entry_type(entry);
		const git_oid *was =
			old && git_tree_entry_type(old) == type ? git_tree_entry_id(old) : NULL;
		const git_oid *is = git_tree_entry_id(entry);

		if (was && git_oid_equal(was, is))
			continue;
		if ((type == GIT_OBJECT_TREE && add_tree(parcel, was, is) < 0) ||
		    (type == GIT_OBJECT_BLOB && add_object(parcel, is, name) < 0))
			return -1;
	}
	return 0;
}

static int write_chunk(void *data, size_t len, void *file)
{
	if (fd_write_all(*(int *)file, data, len) == 0)
		return 0;
	git_error_set_str(GIT_ERROR_OS, strerror(errno));
	return -1;
}

int deliver_pack(const struct bench *bench, const git_oid *trees, size_t len, bool partial,
		 int file, struct err *err)
{
	AUTO(git_packbuilder_free_ptr) git_packbuilder *pack = NULL;
	struct parcel parcel = { .bench = bench, .partial = partial };

	if (git_packbuilder_new(&pack, bench->repo) < 0)
		return err_git(err, "cannot start a pack");
	parcel.pack = pack;
	for (size_t i = 1; i < len; i++)
		if (add_tree(&parcel, &trees[i - 1], &trees[i]) < 0)
			return err_git(err, "cannot collect the chosen files");
	if (git_packbuilder_object_count(pack) == 0)
		return 0;
	if (git_packbuilder_foreach(pack, write_chunk, &file) < 0)
		return err_git(err, "cannot write a pack of the chosen files");
	return 0;
}

int deliver_objects(int file, const struct checkout *checkout, struct err *err)
{
	AUTO(git_free) struct git git = { 0 };

	if (transfer_is_empty(file))
		return 0;
	git_for_checkout(checkout, &git);
	if (git_run_files(&git, ARGV("index-pack", "--stdin"), file, SPAWN_NULL, err) < 0)
		return err_wrap(err, "cannot add the chosen files to %s", checkout->common_dir);
	return 0;
}
