#include "vmrun/review/pick/scratch_repo.h"

#include <git2/sys/mempack.h>
#include <git2/sys/odb_backend.h>
#include <git2/sys/repository.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/os/file.h"
#include "vmrun/review/draft/tree_walk.h"

/* Where libgit2 has had git_error_set_str() since 1.8. */
#if __has_include(<git2/sys/errors.h>)
#include <git2/sys/errors.h>
#endif

DEFINE_AUTO(git_config, git_config_free)

/* libgit2 asks the backend with the highest priority first. */
enum {
	PRIORITY_TAKEN = 1,
	PRIORITY_CHECKOUT,
	PRIORITY_CLONE,
	PRIORITY_MEMORY
};

/*
 * A backend that reads another object database. An alternate would not do: when asked to write an
 * object that an alternate already has, libgit2 updates the time of the alternate's file.
 */
struct read_only {
	git_odb_backend backend;
	git_odb *from;
};

static git_odb *source_of(git_odb_backend *backend)
{
	return ((struct read_only *)backend)->from;
}

static int read_only_read(void **data, size_t *len, git_object_t *type, git_odb_backend *backend,
			  const git_oid *id)
{
	AUTO(git_odb_object_free_ptr) git_odb_object *object = NULL;
	int result = git_odb_read(&object, source_of(backend), id);

	if (result < 0)
		return result;
	*len = git_odb_object_size(object);
	*type = git_odb_object_type(object);
	*data = git_odb_backend_data_alloc(backend, *len + 1);
	if (!*data)
		return -1;
	memcpy(*data, git_odb_object_data(object), *len);
	((char *)*data)[*len] = '\0';
	return 0;
}

static int read_only_read_header(size_t *len, git_object_t *type, git_odb_backend *backend,
				 const git_oid *id)
{
	return git_odb_read_header(len, type, source_of(backend), id);
}

static int read_only_exists(git_odb_backend *backend, const git_oid *id)
{
	return git_odb_exists_ext(source_of(backend), id, GIT_ODB_LOOKUP_NO_REFRESH);
}

static void read_only_free(git_odb_backend *backend)
{
	git_odb_free(source_of(backend));
	free(backend);
}

static int attach(git_odb *objects, git_odb_backend *backend, int priority)
{
	int result = git_odb_add_backend(objects, backend, priority);

	if (result < 0)
		backend->free(backend);
	return result;
}

/* Takes ownership of from. */
static int add_read_only(git_odb *objects, git_odb *from, int priority)
{
	struct read_only *read_only = xcalloc(1, sizeof(*read_only));

	read_only->from = from;
	read_only->backend = (git_odb_backend){
		.version = GIT_ODB_BACKEND_VERSION,
		.read = read_only_read,
		.read_header = read_only_read_header,
		.exists = read_only_exists,
		.free = read_only_free,
	};
	return attach(objects, &read_only->backend, priority);
}

int scratch_repo_with_index(const struct scratch_repo *scratch, git_index *index,
			    git_repository **out, struct err *err)
{
	AUTO(git_config_free_ptr) git_config *no_settings = NULL;

	if (git_repository_wrap_odb(out, scratch->objects) < 0 ||
	    git_config_new(&no_settings) < 0 || git_repository_set_config(*out, no_settings) < 0 ||
	    git_repository_set_index(*out, index) < 0)
		return err_git(err, "cannot make a repository in memory");
	return 0;
}

int scratch_repo_open(const struct reading *reading, struct scratch_repo *out, struct err *err)
{
	const struct draft *draft = &reading->draft;
	AUTO(git_index_free_ptr) git_index *no_files = NULL;
	git_odb_backend *memory;

	*out = (struct scratch_repo){ .base_tree = draft->base_tree,
				      .checkout_objects = reading->checkout_objects };
	if (git_odb_new(&out->objects) < 0)
		return err_git(err, "cannot make a repository in memory");
	/* In a partial clone, a tree may name blobs that are absent. */
	git_libgit2_opts(GIT_OPT_ENABLE_STRICT_OBJECT_CREATION, 0);
	if (add_read_only(out->objects, out->checkout_objects, PRIORITY_CHECKOUT) < 0 ||
	    (reading->taken_objects &&
	     add_read_only(out->objects, reading->taken_objects, PRIORITY_TAKEN) < 0) ||
	    git_repository_odb(&out->clone_objects, draft->clone) < 0 ||
	    add_read_only(out->objects, out->clone_objects, PRIORITY_CLONE) < 0 ||
	    git_mempack_new(&memory) < 0 || attach(out->objects, memory, PRIORITY_MEMORY) < 0 ||
	    git_index_new(&no_files) < 0 ||
	    (git_oid_is_zero(&out->base_tree) &&
	     git_odb_write(&out->base_tree, out->objects, "", 0, GIT_OBJECT_TREE) < 0))
		return err_git(err, "cannot make a repository in memory");
	return scratch_repo_with_index(out, no_files, &out->repo, err);
}

/* The checkout is sent the trees and blobs of what was chosen, and nothing else of the draft. */

DEFINE_AUTO(git_packbuilder, git_packbuilder_free)

struct packer {
	const struct scratch_repo *scratch;
	git_odb *present; /* left out of the pack */
	git_packbuilder *pack;
	bool partial;
};

static int add_object(const struct packer *packer, const git_oid *id, const char *name)
{
	if (git_odb_exists_ext(packer->present, id, GIT_ODB_LOOKUP_NO_REFRESH))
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

int scratch_repo_pack(const struct scratch_repo *scratch, git_odb *present, const git_oid *trees,
		      size_t len, bool partial, int file, struct err *err)
{
	AUTO(git_packbuilder_free_ptr) git_packbuilder *pack = NULL;

	if (git_packbuilder_new(&pack, scratch->repo) < 0)
		return err_git(err, "cannot start a pack");
	if (add_trees(&(struct packer){ scratch, present, pack, partial }, trees, len, err) < 0)
		return -1;
	if (git_packbuilder_object_count(pack) == 0)
		return 0;
	if (git_packbuilder_foreach(pack, write_chunk, &file) < 0)
		return err_git(err, "cannot write a pack of the chosen files");
	return 0;
}

void scratch_repo_free(struct scratch_repo *scratch)
{
	git_repository_free(scratch->repo);
	git_odb_free(scratch->objects);
	git_libgit2_opts(GIT_OPT_ENABLE_STRICT_OBJECT_CREATION, 1);
	*scratch = (struct scratch_repo){ 0 };
}
