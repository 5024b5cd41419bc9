#include "bridge/shares/view.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "bridge/shares/request.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/wire/guest.h"

/* Globs count from the top of a share. They leave the base store alone, which git needs whole. */
static bool is_hidden(const struct view *view, const struct node *entry)
{
	const char *names[NODE_DEPTH_MAX + 1];
	const struct node *node = entry;
	size_t first = ARRAY_LEN(names);

	if (view->hide->len == 0 || entry->depth <= VIEW_SHARE_DEPTH)
		return false;
	for (; node->depth > VIEW_SHARE_DEPTH; node = node->parent)
		names[--first] = node->name;
	return !str_eq(node->parent->name, GUEST_FS_BASE) &&
	       hide_matches(view->hide, names + first, ARRAY_LEN(names) - first,
			    node_is_dir(entry));
}

/* Every name passes through here, at every operation: a guest can keep node ids for ever. */
static bool shows(const struct view *view, const struct node *entry)
{
	mode_t type = entry->identity.type;

	return request_name_is_plain(entry->name) &&
	       (S_ISREG(type) || S_ISDIR(type) || S_ISLNK(type)) && !is_hidden(view, entry);
}

static bool shows_path(const struct view *view, const struct node *node)
{
	for (; node->parent; node = node->parent)
		if (!shows(view, node))
			return false;
	return true;
}

/* Builds the path backwards from the end of room. Returns its start, or NULL if it is too long. */
static const char *path_of(const struct node *node, char room[static PATH_MAX])
{
	char *start = room + PATH_MAX;
	char separator = '\0';

	if (!node->parent)
		return ".";
	for (; node->parent; node = node->parent) {
		size_t len = strlen(node->name);

		if (len >= (size_t)(start - room))
			return NULL;
		*--start = separator;
		start -= len;
		memcpy(start, node->name, len);
		separator = '/';
	}
	return start;
}

static int stat_at(int dir_fd, const char *name, int flags, struct statx *st)
{
	flags |= AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT;
	return statx(dir_fd, name, flags, ATTR_MASK, st) < 0 ? -errno : 0;
}

int view_stat(int fd, struct statx *st)
{
	return stat_at(fd, "", AT_EMPTY_PATH, st);
}

static int open_path(const struct view *view, const struct node *node, int flags)
{
	struct open_how how = {
		.flags = flags | O_NOFOLLOW | O_CLOEXEC,
		.resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_MAGICLINKS,
	};
	char room[PATH_MAX];
	const char *path = path_of(node, room);
	int fd;

	if (!shows_path(view, node))
		return -ESTALE;
	if (!path)
		return -ENAMETOOLONG;
	fd = syscall(SYS_openat2, view->root, path, &how, sizeof(how));
	if (fd >= 0)
		return fd;
	/* ESTALE makes the guest's kernel look the whole path up again, and retry. */
	if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EXDEV)
		return -ESTALE;
	return -errno;
}

static int open_same(const struct view *view, const struct node *node, int flags, struct statx *st)
{
	AUTO_FD int fd = open_path(view, node, flags);
	int result = fd < 0 ? fd : view_stat(fd, st);
	struct identity found;

	if (result < 0)
		return result;
	found = identity_of(st);
	return identity_equal(&found, &node->identity) ? take_fd(&fd) : -ESTALE;
}

int view_locate(const struct view *view, const struct node *node, struct statx *st)
{
	return open_same(view, node, O_PATH, st);
}

int view_open(const struct view *view, const struct node *node, struct statx *st)
{
	/*
	 * Merely opening a FIFO or a device has effects, so look first. The flags are for one that
	 * the host puts there between the two steps.
	 */
	AUTO_FD int located = view_locate(view, node, st);

	return located < 0 ? located : open_same(view, node, O_RDONLY | O_NONBLOCK | O_NOCTTY, st);
}

bool view_lists(const struct view *view, struct node *dir, const char *name, mode_t type)
{
	return shows(view, &(struct node){ .parent = dir,
					   .name = name,
					   .identity.type = type,
					   .depth = dir->depth + 1 });
}

int view_child(const struct view *view, int dir_fd, struct node *dir, const char *name,
	       struct statx *st)
{
	int result = stat_at(dir_fd, name, 0, st);

	if (result < 0)
		return result;
	return view_lists(view, dir, name, st->stx_mode & S_IFMT) ? 0 : -ENOENT;
}

bool view_still_offers(const struct view *view, const struct node *node)
{
	const struct node *share = node;
	AUTO_FD int fd = -1;
	struct statx st;

	while (share->depth > VIEW_SHARE_DEPTH || !node_is_dir(share))
		share = share->parent;
	fd = view_locate(view, share, &st);
	return fd >= 0 && shows_path(view, node);
}
