#include "vmrun/state/project/lfs_import.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/wire/lfs.h"
#include "vmrun/state/project/commit_files.h"
#include "vmrun/state/project/import.h"
#include "vmrun/state/project/task_base.h"

#define COPY_CHUNK (1 << 30)

struct copy {
	const char *prefix;
	const char *from_dir;
	const char *to_dir;
	const char *task_dir;
	const char *staged; /* outside the objects */
	struct strv *missing;
};

char *lfs_storage_dir(const struct checkout *checkout, const struct checkout_shape *shape)
{
	const char *setting = shape->lfs_storage ?: "lfs";

	if (setting[0] == '/')
		return xasprintf("%s/objects", setting);
	return xasprintf("%s/%s/objects", checkout->common_dir, setting);
}

bool lfs_is_used(const struct lfs_source *source)
{
	static const char attribute[] = "filter=lfs";
	AUTO_FREE char *storage = lfs_storage_dir(source->checkout, source->shape);
	AUTO(git_blob_free_ptr) git_blob *blob = NULL;
	char id[OID_HEX_LEN + 1];
	git_oid oid;

	if (file_exists(storage))
		return true;
	return source->commit &&
	       commit_files_find(source->repo, source->commit, ".gitattributes", GIT_OBJECT_BLOB,
				 id) &&
	       git_oid_fromstr(&oid, id) == 0 && git_blob_lookup(&blob, source->repo, &oid) == 0 &&
	       memmem(git_blob_rawcontent(blob), git_blob_rawsize(blob), attribute,
		      strlen(attribute));
}

static bool read_pointer(git_odb *odb, const git_oid *blob, struct lfs_pointer *out)
{
	AUTO(git_odb_object_free_ptr) git_odb_object *object = NULL;
	git_object_t type;
	size_t len;

	return git_odb_exists_ext(odb, blob, GIT_ODB_LOOKUP_NO_REFRESH) &&
	       git_odb_read_header(&len, &type, odb, blob) == 0 && len <= LFS_POINTER_MAX &&
	       git_odb_read(&object, odb, blob) == 0 &&
	       lfs_pointer_parse(git_odb_object_data(object), len, out);
}

/* Never a hard link, through which a later change in the checkout would show. */
static int copy_content(int from, const char *path, struct err *err)
{
	AUTO_FD int to = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	ssize_t n = 0;

	if (to >= 0 && ioctl(to, FICLONE, from) < 0)
		while ((n = sendfile(to, from, NULL, COPY_CHUNK)) > 0)
			continue;
	if (to < 0 || n < 0 || fsync(to) < 0) {
		err_format_sys(err, "cannot write %s", path);
		unlink(path);
		return -1;
	}
	return 0;
}

/* Links stored content into the task's base, with its like/ entry. Syncs nothing. */
static int link_to_task(const struct copy *copy, const char *stored,
			const struct lfs_pointer *pointer, struct err *err)
{
	AUTO_FREE char *given = xasprintf("%s/%s", copy->task_dir, pointer->id);
	AUTO_FD int fd = open(stored, O_RDONLY | O_CLOEXEC);
	AUTO_FREE char *start = xcalloc(1, LFS_KEY_SPAN);
	AUTO_FREE char *dir = NULL;
	AUTO_FREE char *entry = NULL;

	if (fd < 0 || pread(fd, start, LFS_KEY_SPAN, 0) < 0)
		return err_sys(err, "cannot read the LFS object %s", pointer->id);
	dir = lfs_like_dir(copy->task_dir, start, pointer->size);
	entry = xasprintf("%s/%s", dir, pointer->id);
	if (mkdir(dir, 0700) < 0 && errno != EEXIST)
		return err_sys(err, "cannot create %s", dir);
	return file_write(entry, "", 0, 0644, err) < 0 ? -1 : task_base_link(stored, given, err);
}

/* Returns 1 once the task has the content, 0 if the store and the checkout lack it, or -1. */
static int import_content(const struct copy *copy, const struct lfs_pointer *pointer,
			  struct err *err)
{
	const char *id = pointer->id;
	AUTO_FREE char *theirs = xasprintf("%s/%.2s/%.2s/%s", copy->from_dir, id, id + 2, id);
	AUTO_FREE char *ours = xasprintf("%s/%s", copy->to_dir, id);

	if (!file_exists(ours)) {
		AUTO_FD int from = open(theirs, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		struct stat st;

		if (from < 0 || fstat(from, &st) < 0 || (uint64_t)st.st_size != pointer->size)
			return 0;
		if (copy_content(from, copy->staged, err) < 0)
			return -1;
		if (rename(copy->staged, ours) < 0)
			return err_sys(err, "cannot create %s", ours);
	}
	return link_to_task(copy, ours, pointer, err) < 0 ? -1 : 1;
}

static int visit(git_odb *odb, const char *path, const git_oid *blob, void *context,
		 struct err *err)
{
	const struct copy *copy = context;
	struct lfs_pointer pointer;
	int stored;

	if (!blob || !read_pointer(odb, blob, &pointer))
		return 0;
	stored = import_content(copy, &pointer, err);
	if (stored == 0)
		strv_push_owned(copy->missing, xasprintf("%s%s", copy->prefix, path));
	return stored < 0 ? err_wrap(err, "cannot copy the content of %s", path) : 0;
}

int lfs_import(const struct project *project, const char *task, const struct lfs_source *source,
	       struct strv *missing, struct err *err)
{
	AUTO_FREE char *from_dir = lfs_storage_dir(source->checkout, source->shape);
	AUTO_FREE char *to_dir = xasprintf("%s/objects/" LFS_DIR, project->base_store);
	AUTO_FREE char *staged = xasprintf("%s/incoming-lfs", project->base_store);
	AUTO_FREE char *base = task_base_dir(project, task);
	AUTO_FREE char *task_dir = xasprintf("%s/objects/" LFS_DIR, base);
	AUTO_FREE char *like_dir = xasprintf("%s/" LFS_LIKE_DIR, task_dir);
	struct copy copy = { source->prefix, from_dir, to_dir, task_dir, staged, missing };
	AUTO_FD int lock = -1;

	if (!lfs_is_used(source))
		return 0;
	lock = import_lock(project, err);
	if (lock < 0 || dir_make(to_dir, 0700, err) < 0 || dir_make(like_dir, 0700, err) < 0 ||
	    commit_files_walk(source->repo, source->commit, source->shape, visit, &copy, err) < 0 ||
	    file_sync(to_dir, err) < 0)
		return -1;
	return dir_sync_tree(task_dir, LFS_LIKE_DIR, err);
}
