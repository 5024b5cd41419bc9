#include "images/guest/clone/index.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"

int index_walk(const char *path, index_visit_fn *visit, void *context, struct err *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };
	AUTO(index_file_free) struct index_file index = { 0 };

	if (file_read(path, INDEX_FILE_MAX, &bytes, err) < 0)
		return -1;
	if (!index_file_start(&index, cursor_over(bytes.data, bytes.len), INDEX_SHA1_BYTES))
		return err_set(err, "%s is not an index of version 2, 3 or 4", path);
	for (struct index_entry entry; index_file_next(&index, &entry);)
		if (visit(&entry, context, err) < 0)
			return -1;
	if (!index_file_finish(&index))
		return err_set(err, "%s is cut short", path);
	return index.shared_id.left > 0 ? err_set(err, "%s is a split index", path) : 0;
}

static int verify_entry(const struct index_entry *entry, void *context, struct err *err)
{
	const int *top = context;
	struct stat st;

	if (entry->skip_worktree)
		return 0;
	if (fstatat(*top, entry->path, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return err_sys(err, "git did not write %s", entry->path);
	/* Git records a size of 0 where it wants to look at the file again. */
	if (S_ISREG(entry->mode) && entry->size != 0 && entry->size != (uint32_t)st.st_size)
		return err_set(err, "git did not write all of %s", entry->path);
	return 0;
}

int index_verify(const char *repo, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/.git/index", repo);
	AUTO_FD int top = open(repo, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (top < 0)
		return err_sys(err, "cannot open %s", repo);
	return index_walk(path, verify_entry, &top, err);
}
