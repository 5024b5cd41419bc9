#include "bridge/shares/host_files.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

#include "bridge/hide/private_key.h"
#include "bridge/hide/protocol.h"
#include "bridge/shares/launch.h"
#include "bridge/shares/request.h"
#include "bridge/shares/symlinks.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/wire/guest.h"

static struct decider_entry entry_of(const struct node *node)
{
	return (struct decider_entry){ node->name, node_is_dir(node), node->identity.device,
				       node->identity.inode };
}

static struct folder *enter_share(const struct host_files *files, const struct node *node)
{
	struct decider_entry share = entry_of(node);
	AUTO_FREE char *link = xasprintf(SHARES_ORIGINS "/%s", node->name);
	AUTO_FREE char *where = xasprintf("%s/%s", node->parent->name, node->name);
	AUTO(strv_free) struct strv origins = { 0 };
	char origin[PATH_MAX] = "/"; /* with no link, there is nothing above it to ask about */

	ignores_list_shares(files->root, SHARES_ORIGINS, &origins);
	for (size_t i = 0; i < origins.len; i++)
		decider_add_glob_root(files->decider, origins.items[i]);
	if (readlinkat(files->root, link, origin, sizeof(origin) - 1) < 0 && errno != ENOENT)
		return NULL;
	return decider_enter_share(files->decider, &share, where, origin);
}

/* Returns NULL if the folder is hidden, or in one that is. */
static struct folder *enter(const struct host_files *files, const struct node *dir,
			    bool may_be_missing)
{
	struct decider_entry entry = entry_of(dir);
	struct folder *folder;

	if (dir->depth == SHARE_DEPTH) {
		folder = decider_find_share(files->decider, &entry) ?: enter_share(files, dir);
	} else {
		folder = enter(files, dir->parent, may_be_missing);
		folder = folder ? decider_enter(files->decider, folder, &entry) : NULL;
	}
	return folder && (may_be_missing || !decider_missed_folder(folder)) ? folder : NULL;
}

/* Whether hiding applies to the entries of this folder. Git and Nix need their stores whole. */
static bool is_subject_to_hiding(const struct node *node)
{
	if (node->depth < SHARE_DEPTH)
		return false;
	while (node->depth > 1)
		node = node->parent;
	return !str_eq(node->name, GUEST_FS_BASE) && !str_eq(node->name, GUEST_FS_NIX);
}

static bool is_in_a_share(const struct node *node)
{
	return node->parent && is_subject_to_hiding(node->parent);
}

/* Every name passes through here, at every operation: a guest can keep node ids for ever. */
static bool shows(const struct host_files *files, struct node *node, bool may_be_missing)
{
	struct decider_entry entry = entry_of(node);
	struct folder *dir;

	if (!node->parent)
		return true;
	if (!request_name_is_plain(node->name) ||
	    !(node_is_dir(node) || S_ISREG(node->identity.type) || S_ISLNK(node->identity.type)))
		return false;
	if (!nix_store_shows(files->nix_store, files->root, node))
		return false;
	if (!is_in_a_share(node))
		return node->depth > 1 || !str_eq(node->name, SHARES_ORIGINS);
	decider_refresh(files->decider);
	dir = enter(files, node->parent, may_be_missing);
	return dir && !verdict_hides(decider_decide(files->decider, dir, &entry));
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

int statx_fd(int fd, struct statx *st)
{
	return stat_at(fd, "", AT_EMPTY_PATH, st);
}

/* A made-up entry is a new memfd at each answer. Give it a steady identity, and its real type. */
static void fake_stat(uint64_t inode, bool is_dir, struct statx *st)
{
	st->stx_dev_major = major(MADE_UP_DEVICE);
	st->stx_dev_minor = minor(MADE_UP_DEVICE);
	st->stx_ino = inode;
	st->stx_mode = is_dir ? S_IFDIR | 0755 : S_IFREG | 0644;
	st->stx_nlink = 1;
	st->stx_blocks = howmany(st->stx_size, S_BLKSIZE);
	st->stx_mask &= ~STATX_BTIME;
}

/* Wraps decider_open_made_up(). Returns false if the guest is to see the real file. */
static bool open_made_up(const struct host_files *files, const struct node *dir, const char *name,
			 bool reads, struct made_up_file *out)
{
	struct folder *folder = is_subject_to_hiding(dir) ? enter(files, dir, false) : NULL;

	return folder && decider_open_made_up(files->decider, folder, name, reads, out);
}

static int stat_made_up(const struct made_up_file *file, struct statx *st)
{
	int result = file->fd < 0 ? file->fd : statx_fd(file->fd, st);

	if (result == 0 && file->inode != 0)
		fake_stat(file->inode, file->is_dir, st);
	return result;
}

static int open_path(const struct host_files *files, struct node *node, int flags)
{
	char room[PATH_MAX];
	const char *path = path_of(node, room);
	int fd;

	if (!path)
		return -ENAMETOOLONG;
	fd = open_without_symlinks(files->root, path, flags | O_NOFOLLOW);
	if (fd >= 0)
		return fd;
	/* ESTALE makes the guest's kernel look the whole path up again, and retry. */
	if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EXDEV)
		return -ESTALE;
	return -errno;
}

/* Opens whatever has the node's name now. */
static int open_current(const struct host_files *files, struct node *node, int flags,
			struct statx *st)
{
	struct made_up_file file;
	AUTO_FD int fd = -1;
	int result;

	if (node->parent && open_made_up(files, node->parent, node->name, flags != O_PATH, &file)) {
		fd = file.fd;
		result = fd == -ENOENT ? -ESTALE : stat_made_up(&file, st);
	} else {
		fd = open_path(files, node, flags);
		result = fd < 0 ? fd : statx_fd(fd, st);
	}
	return result < 0 ? result : take_fd(&fd);
}

static int open_same(const struct host_files *files, struct node *node, int flags, struct statx *st)
{
	AUTO_FD int fd = shows(files, node, false) ? open_current(files, node, flags, st) : -ESTALE;
	struct identity found;

	if (fd < 0)
		return fd;
	found = identity_of(st);
	if (!identity_equal(&found, &node->identity))
		return -ESTALE;
	node->last_write = attr_last_write(st);
	return take_fd(&fd);
}

int host_files_locate(const struct host_files *files, struct node *node, struct statx *st)
{
	return open_same(files, node, O_PATH, st);
}

int host_files_open(const struct host_files *files, struct node *node, struct statx *st)
{
	/*
	 * Merely opening a FIFO or a device has effects, so check with O_PATH first. O_NONBLOCK and
	 * O_NOCTTY are in case the host swaps such a file in between the two steps.
	 */
	AUTO_FD int located = host_files_locate(files, node, st);

	return located < 0 ? located : open_same(files, node, O_RDONLY | O_NONBLOCK | O_NOCTTY, st);
}

int host_files_fstat(const struct node *node, int fd, struct statx *st)
{
	int result = statx_fd(fd, st);

	if (result == 0 && node->identity.device == MADE_UP_DEVICE)
		fake_stat(node->identity.inode, node_is_dir(node), st);
	return result;
}

/* The guest's kernel cuts a symlink's target off at the link's size. */
static void set_symlink_size(const struct host_files *files, int dir_fd, const char *name,
			     struct statx *st)
{
	AUTO(buf_free) struct buf target = { 0 };

	if (S_ISLNK(st->stx_mode) && symlinks_read(files->root, dir_fd, name, &target) == 0)
		st->stx_size = target.len;
}

int host_files_stat(const struct host_files *files, struct node *node, struct statx *st)
{
	AUTO_FD int located = host_files_locate(files, node, st);

	if (located >= 0)
		set_symlink_size(files, located, "", st);
	return MIN(located, 0);
}

bool host_files_shows(const struct host_files *files, struct node *dir, const char *name,
		      const struct identity *identity)
{
	struct node child = {
		.parent = dir, .name = name, .identity = *identity, .depth = dir->depth + 1
	};

	return shows(files, &child, false);
}

int host_files_list_made_up(const struct host_files *files, struct node *dir, struct buf *names)
{
	struct made_up_file file = { .fd = -1 };
	bool is_made_up = open_made_up(files, dir, NULL, true, &file);
	AUTO_FD int fd = file.fd;

	if (!is_made_up)
		return 0;
	return rule_files_read(fd, SIZE_MAX, names) ? 1 : -EIO;
}

int host_files_stat_child(const struct host_files *files, int dir_fd, struct node *dir,
			  const char *name, struct statx *st)
{
	const struct node child = { .parent = dir, .name = name, .depth = dir->depth + 1 };
	struct made_up_file file = { .fd = -1 };
	struct identity identity;
	int result;

	/* First, since a store has many more paths than a closure, and a listing tries each. */
	if (!nix_store_shows(files->nix_store, files->root, &child))
		return -ENOENT;
	result = open_made_up(files, dir, name, false, &file) ? stat_made_up(&file, st)
							      : stat_at(dir_fd, name, 0, st);
	close_fd(&file.fd);
	if (result < 0)
		return result;
	set_symlink_size(files, dir_fd, name, st);
	identity = identity_of(st);
	return host_files_shows(files, dir, name, &identity) ? 0 : -ENOENT;
}

bool host_files_still_readable(const struct host_files *files, struct node *node, int fd)
{
	struct node *share = node;
	struct statx st;

	if (host_files_stat(files, node, &st) == 0)
		return true;
	/* Moved out of the share, a folder would lead to files that were never shared. */
	if (node_is_dir(node))
		return false;
	while (share->depth > SHARE_DEPTH || !node_is_dir(share))
		share = share->parent;
	if (host_files_stat(files, share, &st) < 0 || !shows(files, node, true))
		return false;
	/* Its new name is not known, and may be a hidden one: mv .env.example .env */
	return !is_in_a_share(node) ||
	       (statx_fd(fd, &st) == 0 && attr_last_write(&st) == node->last_write);
}

static bool holds_hidden_key(const struct host_files *files, const struct node *node, int fd)
{
	struct folder *dir;

	if (!is_in_a_share(node))
		return false;
	dir = enter(files, node->parent, true);
	return (!dir || decider_must_scan_for_key(files->decider, dir, node->name)) &&
	       private_key_find_in_file(fd);
}

int64_t host_files_readable_size(const struct host_files *files, struct node *node, int fd)
{
	struct statx st;
	int result = statx_fd(fd, &st);

	if (result < 0)
		return result;
	if (node->key_free_write != attr_last_write(&st) && holds_hidden_key(files, node, fd))
		return -EACCES;
	node->key_free_write = attr_last_write(&st);
	return st.stx_size;
}
