#include "tests/tools/bad-disk/medium.h"

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"

/* What an inode holds at one moment. */
struct content {
	struct buf bytes;      /* of a file */
	struct strv names;     /* of a folder */
	struct inode **inodes; /* one for each name */
};

struct inode {
	struct inode *next;
	int fd;     /* stays open, so that it outlives its names and keeps its number */
	char *path; /* of that, in /proc */
	struct stat st;
	struct content synced;
};

static struct inode *known;
static struct err failure;

static void must(int result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s", failure.text);
}

/* NULL if it has just gone. */
static struct inode *inode_at(const char *path, int flags)
{
	AUTO_FD int fd = open(path, O_PATH | O_CLOEXEC | flags);
	struct inode *inode;
	struct stat st;

	if (fd < 0 && errno == ENOENT)
		return NULL;
	if (fd < 0 || fstat(fd, &st) < 0)
		err(EXIT_FAILURE, "cannot open %s", path);
	for (inode = known; inode; inode = inode->next)
		if (inode->st.st_ino == st.st_ino)
			return inode;
	inode = xcalloc(1, sizeof(*inode));
	*inode = (struct inode){ .next = known, .fd = take_fd(&fd), .st = st };
	inode->path = xasprintf("/proc/self/fd/%d", inode->fd);
	return known = inode;
}

static void content_free(struct content *content)
{
	buf_free(&content->bytes);
	strv_free(&content->names);
	free(content->inodes);
}

static void read_present(const struct inode *inode, struct content *out)
{
	if (S_ISREG(inode->st.st_mode))
		must(file_read(inode->path, SIZE_MAX, &out->bytes, &failure));
	if (S_ISDIR(inode->st.st_mode))
		must(dir_list(inode->path, &out->names, &failure));
	out->inodes = xcalloc(out->names.len + 1, sizeof(struct inode *));
	for (size_t i = 0; i < out->names.len; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", inode->path, out->names.items[i]);

		out->inodes[i] = inode_at(path, O_NOFOLLOW);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the test's folders */
static void sync_inode(struct inode *inode, bool all)
{
	if (!inode)
		return;
	content_free(&inode->synced);
	read_present(inode, &inode->synced);
	for (size_t i = 0; all && i < inode->synced.names.len; i++)
		sync_inode(inode->synced.inodes[i], true);
}

void medium_sync(const char *path)
{
	sync_inode(inode_at(path, 0), false);
}

void medium_sync_all(const char *path)
{
	sync_inode(inode_at(path, 0), true);
}

static bool is_lucky(int luck_percent)
{
	return random() % 100 < luck_percent;
}

static const struct inode *look_up(const struct content *folder, const char *name)
{
	for (size_t i = 0; i < folder->names.len; i++)
		if (str_eq(folder->names.items[i], name))
			return folder->inodes[i];
	return NULL;
}

static void restore_file(const struct inode *inode, const struct buf *present, const char *path,
			 int luck_percent)
{
	struct buf bytes = inode->synced.bytes;

	if (is_lucky(luck_percent))
		bytes = *present;
	else if (present->len > bytes.len && is_lucky(luck_percent))
		bytes = (struct buf){ .data = present->data,
				      .len = bytes.len + random() % (present->len - bytes.len) };
	must(file_write(path, bytes.data, bytes.len, inode->st.st_mode & ALLPERMS, &failure));
}

static void restore_link(const struct inode *inode, const char *path)
{
	char target[PATH_MAX] = "";

	if (readlinkat(inode->fd, "", target, sizeof(target) - 1) < 0 || symlink(target, path) < 0)
		err(EXIT_FAILURE, "cannot create %s", path);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the test's folders */
static void restore(const struct inode *inode, const char *path, int luck_percent)
{
	AUTO(content_free) struct content present = { 0 };
	AUTO(strv_free) struct strv names = { 0 };

	read_present(inode, &present);
	if (S_ISREG(inode->st.st_mode))
		restore_file(inode, &present.bytes, path, luck_percent);
	if (S_ISLNK(inode->st.st_mode))
		restore_link(inode, path);
	if (S_ISDIR(inode->st.st_mode) && mkdir(path, S_IRWXU) < 0)
		err(EXIT_FAILURE, "cannot create %s", path);

	strv_extend(&names, strv_array(&inode->synced.names));
	for (size_t i = 0; i < present.names.len; i++)
		if (!strv_contains(&names, present.names.items[i]))
			strv_push(&names, present.names.items[i]);
	for (size_t i = 0; i < names.len; i++) {
		const struct inode *child =
			look_up(is_lucky(luck_percent) ? &present : &inode->synced, names.items[i]);
		AUTO_FREE char *child_path = xasprintf("%s/%s", path, names.items[i]);

		if (child)
			restore(child, child_path, luck_percent);
	}
	utimensat(AT_FDCWD, path, (struct timespec[]){ inode->st.st_atim, inode->st.st_mtim },
		  AT_SYMLINK_NOFOLLOW);
}

void medium_cut_power(const char *path, int luck_percent)
{
	AUTO_FREE char *after = xasprintf("%s.after", path);

	restore(inode_at(path, 0), after, luck_percent);
	must(dir_remove(path, &failure));
	if (rename(after, path) < 0)
		err(EXIT_FAILURE, "cannot replace %s", path);
}
