#include "bridge/shares/host_files.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

#include "bridge/hide/private_key.h"
#include "bridge/hide/protocol.h"
#include "bridge/shares/launch.h"
#include "bridge/shares/request.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/wire/guest.h"

static struct judge_entry entry_of(const struct node *node)
{
	return (struct judge_entry){ node->name, node_is_dir(node), node->identity.device,
				     node->identity.inode };
}

static struct folder *enter_share(const struct view *view, const struct node *node)
{
	struct judge_entry share = entry_of(node);
	AUTO_FREE char *link = xasprintf(SHARES_ORIGINS "/%s", node->name);
	AUTO_FREE char *where = xasprintf("%s/%s", node->parent->name, node->name);
	AUTO(strv_free) struct strv origins = { 0 };
	char origin[PATH_MAX] = "/"; /* with no link, there is nothing above it to ask about */

	link_read_origins(view->root, SHARES_ORIGINS, &origins);
	for (size_t i = 0; i < origins.len; i++)
		judge_add_top(view->judge, origins.items[i]);
	if (readlinkat(view->root, link, origin, sizeof(origin) - 1) < 0 && errno != ENOENT)
		return NULL;
	return judge_enter_share(view->judge, &share, where, origin);
}

/* Returns NULL if the folder is hidden, or in one that is. */
static struct folder *enter(const struct view *view, const struct node *dir, bool may_be_lost)
{
	struct judge_entry entry = entry_of(dir);
	struct folder *folder;

	if (dir->depth == VIEW_SHARE_DEPTH) {
		folder = judge_find_share(view->judge, &entry) ?: enter_share(view, dir);
	} else {
		folder = enter(view, dir->parent, may_be_lost);
		folder = folder ? judge_enter(view->judge, folder, &entry) : NULL;
	}
	return folder && (may_be_lost || !judge_has_lost(folder)) ? folder : NULL;
}

/* Git needs the base store whole. */
static bool holds_shared_names(const struct node *node)
{
	if (node->depth < VIEW_SHARE_DEPTH)
		return false;
	while (node->depth > 1)
		node = node->parent;
	return !str_eq(node->name, GUEST_FS_BASE);
}

static bool is_in_a_share(const struct node *node)
{
	return node->parent && holds_shared_names(node->parent);
}

/* Every name passes through here, at every operation: a guest can keep node ids for ever. */
static bool shows(const struct view *view, struct node *node, bool may_be_lost)
{
	struct judge_entry entry = entry_of(node);
	struct folder *dir;

	if (!node->parent)
		return true;
	if (!request_name_is_plain(node->name) ||
	    !(node_is_dir(node) || S_ISREG(node->identity.type) || S_ISLNK(node->identity.type)))
		return false;
	if (!is_in_a_share(node))
		return node->depth > 1 || !str_eq(node->name, SHARES_ORIGINS);
	judge_refresh(view->judge);
	dir = enter(view, node->parent, may_be_lost);
	return dir && !verdict_hides(judge_decide(view->judge, dir, &entry));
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

/* What vmrun-ignores wrote in memory is another file at each answer, and never a folder. */
static void pass_off_as(uint64_t inode, bool is_dir, struct statx *st)
{
	st->stx_dev_major = major(MADE_UP_DEVICE);
	st->stx_dev_minor = minor(MADE_UP_DEVICE);
	st->stx_ino = inode;
	st->stx_mode = is_dir ? S_IFDIR | 0755 : S_IFREG | 0644;
	st->stx_nlink = 1;
	st->stx_blocks = howmany(st->stx_size, S_BLKSIZE);
	st->stx_mask &= ~STATX_BTIME;
}

/* Takes what judge_open_made_up() does. Returns false if the host's own file is the one to show. */
static bool open_made_up(const struct view *view, const struct node *dir, const char *name,
			 bool reads, struct made_up_file *out)
{
	struct folder *folder = holds_shared_names(dir) ? enter(view, dir, false) : NULL;

	return folder && judge_open_made_up(view->judge, folder, name, reads, out);
}

static int stat_made_up(const struct made_up_file *file, struct statx *st)
{
	int result = file->fd < 0 ? file->fd : view_stat(file->fd, st);

	if (result == 0 && file->inode != 0)
		pass_off_as(file->inode, file->is_dir, st);
	return result;
}

static int open_path(const struct view *view, struct node *node, int flags)
{
	char room[PATH_MAX];
	const char *path = path_of(node, room);
	int fd;

	if (!path)
		return -ENAMETOOLONG;
	fd = open_without_symlinks(view->root, path, flags | O_NOFOLLOW);
	if (fd >= 0)
		return fd;
	/* ESTALE makes the guest's kernel look the whole path up again, and retry. */
	if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EXDEV)
		return -ESTALE;
	return -errno;
}

/* Opens whatever has the node's name now. */
static int open_current(const struct view *view, struct node *node, int flags, struct statx *st)
{
	struct made_up_file file;
	AUTO_FD int fd = -1;
	int result;

	if (node->parent && open_made_up(view, node->parent, node->name, flags != O_PATH, &file)) {
		fd = file.fd;
		result = fd == -ENOENT ? -ESTALE : stat_made_up(&file, st);
	} else {
		fd = open_path(view, node, flags);
		result = fd < 0 ? fd : view_stat(fd, st);
	}
	return result < 0 ? result : take_fd(&fd);
}

static int open_same(const struct view *view, struct node *node, int flags, struct statx *st)
{
	AUTO_FD int fd = shows(view, node, false) ? open_current(view, node, flags, st) : -ESTALE;
	struct identity found;

	if (fd < 0)
		return fd;
	found = identity_of(st);
	if (!identity_equal(&found, &node->identity))
		return -ESTALE;
	node->last_write = attr_last_write(st);
	return take_fd(&fd);
}

int view_locate(const struct view *view, struct node *node, struct statx *st)
{
	return open_same(view, node, O_PATH, st);
}

int view_open(const struct view *view, struct node *node, struct statx *st)
{
	/*
	 * Merely opening a FIFO or a device has effects, so look first. The flags are for one that
	 * the host puts there between the two steps.
	 */
	AUTO_FD int located = view_locate(view, node, st);

	return located < 0 ? located : open_same(view, node, O_RDONLY | O_NONBLOCK | O_NOCTTY, st);
}

int view_measure(const struct node *node, int fd, struct statx *st)
{
	int result = view_stat(fd, st);

	if (result == 0 && node->identity.device == MADE_UP_DEVICE)
		pass_off_as(node->identity.inode, node_is_dir(node), st);
	return result;
}

int view_examine(const struct view *view, struct node *node, struct statx *st)
{
	AUTO_FD int located = view_locate(view, node, st);

	return MIN(located, 0);
}

bool view_lists(const struct view *view, struct node *dir, const char *name,
		const struct identity *identity)
{
	struct node child = {
		.parent = dir, .name = name, .identity = *identity, .depth = dir->depth + 1
	};

	return shows(view, &child, false);
}

int view_list_made_up(const struct view *view, struct node *dir, struct buf *names)
{
	struct made_up_file file = { .fd = -1 };
	bool is_made_up = open_made_up(view, dir, NULL, true, &file);
	AUTO_FD int fd = file.fd;

	if (!is_made_up)
		return 0;
	return facts_read(fd, SIZE_MAX, names) ? 1 : -EIO;
}

int view_child(const struct view *view, int dir_fd, struct node *dir, const char *name,
	       struct statx *st)
{
	struct made_up_file file = { .fd = -1 };
	bool is_made_up = open_made_up(view, dir, name, false, &file);
	int result = is_made_up ? stat_made_up(&file, st) : stat_at(dir_fd, name, 0, st);
	struct identity identity;

	close_fd(&file.fd);
	if (result < 0)
		return result;
	identity = identity_of(st);
	return view_lists(view, dir, name, &identity) ? 0 : -ENOENT;
}

bool view_still_offers(const struct view *view, struct node *node, int fd)
{
	struct node *share = node;
	struct statx st;

	if (view_examine(view, node, &st) == 0)
		return true;
	/* Moved out of the share, a folder would lead to files that were never shared. */
	if (node_is_dir(node))
		return false;
	while (share->depth > VIEW_SHARE_DEPTH || !node_is_dir(share))
		share = share->parent;
	if (view_examine(view, share, &st) < 0 || !shows(view, node, true))
		return false;
	/* Its new name is not known, and may be a hidden one: mv .env.example .env */
	return !is_in_a_share(node) ||
	       (view_stat(fd, &st) == 0 && attr_last_write(&st) == node->last_write);
}

static bool holds_hidden_key(const struct view *view, const struct node *node, int fd)
{
	struct folder *dir;

	if (!is_in_a_share(node))
		return false;
	dir = enter(view, node->parent, true);
	return (!dir || judge_doubts_content(view->judge, dir, node->name)) &&
	       private_key_find_in_file(fd);
}

int64_t view_clear_content(const struct view *view, struct node *node, int fd)
{
	struct statx st;
	int result = view_stat(fd, &st);

	if (result < 0)
		return result;
	if (node->cleared_write != attr_last_write(&st) && holds_hidden_key(view, node, fd))
		return -EACCES;
	node->cleared_write = attr_last_write(&st);
	return st.stx_size;
}
