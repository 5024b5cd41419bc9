#include "images/guest/clone/index.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/cursor.h"
#include "common/os/file.h"

/* From gitformat-index(5). */
#define SIGNATURE 0x44495243 /* "DIRC" */
#define ENTRY_STAT_LEN 24    /* times, device and inode */
#define ENTRY_OWNER_LEN 8
#define ENTRY_ALIGN 8
#define FLAG_ASSUME_UNCHANGED 0x8000
#define FLAG_EXTENDED 0x4000
#define EXTENDED_SKIP_WORKTREE 0x4000
#define EXTENSION_SPLIT 0x6c696e6b /* "link" */
#define CHECKSUM_LEN 20

static bool skip(struct cursor *cur, size_t len)
{
	struct cursor unused;

	return cursor_bytes(cur, len, &unused);
}

static bool parse_entry(struct cursor *cur, struct index_entry *out)
{
	size_t left_before = cur->left;
	uint16_t flags, extended = 0;

	if (!skip(cur, ENTRY_STAT_LEN) || !cursor_be32(cur, &out->mode) ||
	    !skip(cur, ENTRY_OWNER_LEN) || !cursor_be32(cur, &out->size) ||
	    !cursor_copy(cur, out->id, sizeof(out->id)) || !cursor_copy(cur, &flags, sizeof(flags)))
		return false;
	if ((be16toh(flags) & FLAG_EXTENDED) && !cursor_copy(cur, &extended, sizeof(extended)))
		return false;
	out->assumed_unchanged = be16toh(flags) & FLAG_ASSUME_UNCHANGED;
	out->skipped = be16toh(extended) & EXTENDED_SKIP_WORKTREE;
	return cursor_string(cur, &out->path) && skip(cur, (cur->left - left_before) % ENTRY_ALIGN);
}

static int check_extensions(struct cursor *cur, const char *path, struct err *err)
{
	uint32_t name, len;

	while (cur->left != CHECKSUM_LEN) {
		if (!cursor_be32(cur, &name) || !cursor_be32(cur, &len) || !skip(cur, len))
			return err_set(err, "%s is cut short", path);
		if (name == EXTENSION_SPLIT)
			return err_set(err, "%s is a split index", path);
	}
	return 0;
}

int index_walk(const char *path, index_visit_fn *visit, void *context, struct err *err)
{
	AUTO(buf_free) struct buf index = { 0 };
	uint32_t signature, version, count;
	struct cursor cur;

	if (file_read(path, INDEX_FILE_MAX, &index, err) < 0)
		return -1;
	cur = cursor_over(index.data, index.len);
	if (!cursor_be32(&cur, &signature) || !cursor_be32(&cur, &version) ||
	    !cursor_be32(&cur, &count) || signature != SIGNATURE || version < 2 || version > 3)
		return err_set(err, "%s is not an index of version 2 or 3", path);
	for (; count > 0; count--) {
		struct index_entry entry;

		if (!parse_entry(&cur, &entry))
			return err_set(err, "%s is cut short", path);
		if (visit(&entry, context, err) < 0)
			return -1;
	}
	return check_extensions(&cur, path, err);
}

static int verify_entry(const struct index_entry *entry, void *context, struct err *err)
{
	const int *top = context;
	struct stat st;

	if (entry->skipped)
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
