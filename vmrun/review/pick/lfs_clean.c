#include "vmrun/review/pick/lfs_clean.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/digest/digest.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "vmrun/state/project/lfs_import.h"

#define ANY_POINTER_START "version https://git-lfs.github.com/spec/"
#define ANY_POINTER_MAX 1024

bool lfs_clean_is_pointer(struct cursor bytes)
{
	return bytes.left <= ANY_POINTER_MAX && cursor_skip_text(&bytes, ANY_POINTER_START);
}

static struct cursor bytes_of(git_odb_object *object)
{
	return cursor_over(git_odb_object_data(object), git_odb_object_size(object));
}

bool lfs_clean_names_pointer(const struct lfs_clean *lfs, const git_oid *id)
{
	git_odb *objects = lfs->scratch->objects;
	AUTO(git_odb_object_free_ptr) git_odb_object *object = NULL;
	git_object_t type;
	size_t len;

	return git_odb_read_header(&len, &type, objects, id) == 0 && len <= ANY_POINTER_MAX &&
	       git_odb_read(&object, objects, id) == 0 && lfs_clean_is_pointer(bytes_of(object));
}

static int open_base_view(struct lfs_clean *lfs, struct err *err)
{
	const struct scratch_repo *scratch = lfs->scratch;
	AUTO(git_index_free_ptr) git_index *index = NULL;
	AUTO(git_tree_free_ptr) git_tree *tree = NULL;

	if (git_tree_lookup(&tree, scratch->repo, &scratch->base_tree) < 0 ||
	    git_index_new(&index) < 0 || git_index_read_tree(index, tree) < 0)
		return err_git(err, "cannot read the base's files");
	return scratch_repo_with_index(scratch, index, &lfs->base_view, err);
}

int lfs_clean_find_driver(struct lfs_clean *lfs, const char *path, const char **driver,
			  struct err *err)
{
	const char *filter;

	if (!lfs->base_view && open_base_view(lfs, err) < 0)
		return -1;
	if (git_attr_get(&filter, lfs->base_view,
			 GIT_ATTR_CHECK_INDEX_ONLY | GIT_ATTR_CHECK_NO_SYSTEM, path, "filter") < 0)
		return err_git(err, "cannot read the base's attributes");
	*driver = git_attr_value(filter) == GIT_ATTR_VALUE_STRING ? filter : "";
	return 0;
}

/* Returns 1, 0 or -1. */
static int belongs_in_lfs(struct lfs_clean *lfs, const struct side *old, const char *path,
			  struct err *err)
{
	const char *filter;

	if (old->path && str_eq(old->path, path) && S_ISREG(old->mode) &&
	    lfs_clean_names_pointer(lfs, &old->id))
		return 1;
	return lfs_clean_find_driver(lfs, path, &filter, err) < 0 ? -1 : str_eq(filter, "lfs");
}

static struct lfs_pointer point_to(struct cursor content)
{
	struct lfs_pointer pointer = { .size = content.left };

	digest_hex(content.at, content.left, pointer.id, LFS_ID_LEN);
	return pointer;
}

static int convert(struct lfs_clean *lfs, git_oid *id, struct err *err)
{
	git_odb *objects = lfs->scratch->objects;
	AUTO(git_odb_object_free_ptr) git_odb_object *content = NULL;
	AUTO(buf_free) struct buf text = { 0 };
	struct large_file file = { .content = *id };
	struct lfs_pointer pointer;

	if (git_odb_read(&content, objects, id) < 0)
		return err_git(err, "cannot read a large file");
	/* git-lfs also leaves empty files and pointers as they are. */
	if (git_odb_object_size(content) == 0 || lfs_clean_is_pointer(bytes_of(content)))
		return 0;
	pointer = point_to(bytes_of(content));
	lfs_pointer_format(&pointer, &text);
	if (git_odb_write(&file.pointer_blob, objects, text.data, text.len, GIT_OBJECT_BLOB) < 0)
		return err_git(err, "cannot make an LFS pointer");
	ARRAY_PUSH(lfs->files, lfs->len, file);
	*id = file.pointer_blob;
	return 0;
}

int lfs_clean_convert(struct lfs_clean *lfs, const struct side *old, struct side *file,
		      struct err *err)
{
	int belongs;

	if (!S_ISREG(file->mode) || (old->path && git_oid_equal(&old->id, &file->id)))
		return 0;
	belongs = belongs_in_lfs(lfs, old, file->path, err);
	if (belongs <= 0)
		return belongs;
	for (size_t i = 0; i < lfs->len; i++) {
		if (git_oid_equal(&lfs->files[i].content, &file->id)) {
			file->id = lfs->files[i].pointer_blob;
			return 0;
		}
	}
	return convert(lfs, &file->id, err);
}

int lfs_clean_export(const struct lfs_clean *lfs, int out, struct err *err)
{
	for (size_t i = 0; i < lfs->len; i++) {
		AUTO(git_odb_object_free_ptr) git_odb_object *content = NULL;
		size_t size;

		if (git_odb_read(&content, lfs->scratch->objects, &lfs->files[i].content) < 0)
			return err_git(err, "cannot read a large file");
		size = git_odb_object_size(content);
		if (fd_write_all(out, &size, sizeof(size)) < 0 ||
		    fd_write_all(out, git_odb_object_data(content), size) < 0)
			return err_sys(err, "cannot copy a large file");
	}
	return 0;
}

/* The content is hashed again here, so that the sandbox cannot choose the file's name. */
static int store(struct cursor content, const char *storage, struct err *err)
{
	struct lfs_pointer pointer = point_to(content);
	AUTO_FREE char *dir = xasprintf("%s/%.2s/%.2s", storage, pointer.id, pointer.id + 2);
	AUTO_FREE char *path = xasprintf("%s/%s", dir, pointer.id);
	AUTO_FREE char *staged = xasprintf("%s/incoming-%d", dir, getpid());
	struct stat st;

	if (stat(path, &st) == 0 && (uint64_t)st.st_size == pointer.size)
		return dir_sync(dir, err);
	if (dir_make(dir, 0777, err) < 0 ||
	    file_write(staged, content.at, content.left, 0666, err) < 0 ||
	    file_rename_synced(staged, path, err) < 0) {
		unlink(staged);
		return -1;
	}
	return 0;
}

static int store_all(struct cursor exported, const struct checkout *checkout, struct err *err)
{
	AUTO(checkout_shape_free) struct checkout_shape shape = { 0 };
	AUTO_FREE char *storage = NULL;
	struct cursor content;
	size_t size;

	if (checkout_read_shape(checkout, &shape, err) < 0)
		return -1;
	storage = lfs_storage_dir(checkout, &shape);
	while (cursor_copy(&exported, &size, sizeof(size)) &&
	       cursor_bytes(&exported, size, &content))
		if (store(content, storage, err) < 0)
			return -1;
	return 0;
}

int lfs_clean_store(int exported, const struct checkout *checkout, struct err *err)
{
	off_t len = lseek(exported, 0, SEEK_END);
	void *bytes;
	int result;

	if (len == 0)
		return 0;
	bytes = mmap(NULL, len, PROT_READ, MAP_PRIVATE, exported, 0);
	if (bytes == MAP_FAILED)
		return err_sys(err, "cannot read the large files");
	result = store_all(cursor_over(bytes, len), checkout, err);
	munmap(bytes, len);
	return result;
}

void lfs_clean_free(struct lfs_clean *lfs)
{
	git_repository_free(lfs->base_view);
	free(lfs->files);
	*lfs = (struct lfs_clean){ 0 };
}
