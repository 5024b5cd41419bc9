#include "bridge/shares/dirents.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"

/* Guests list a page at a time, and what is read from the host beyond that is read again. */
#define BATCH_BYTES 1024

static uint64_t valid_s(const struct dirents *dirents)
{
	return nix_store_holds(dirents->dir) ? NIX_STORE_VALID_S : ATTR_VALID_S;
}

static int enter(const struct dirents *dirents, const char *name, const struct statx *st,
		 struct fuse_entry_out *out)
{
	struct identity identity = identity_of(st);
	struct node *node;
	int result = nodes_look_up(dirents->nodes, dirents->dir, name, &identity, &node);

	if (result < 0)
		return result;
	*out = (struct fuse_entry_out){
		.nodeid = node->id,
		.entry_valid = valid_s(dirents),
		.attr_valid = valid_s(dirents),
		.attr = attr_for_guest(dirents->inodes, st),
	};
	return 0;
}

int dirents_look_up(const struct dirents *dirents, const char *name, struct fuse_entry_out *out)
{
	struct statx st;
	int result =
		host_files_stat_child(dirents->files, dirents->dir_fd, dirents->dir, name, &st);

	/* The absence of a share is not cached, so that a new share shows at once. */
	if (result == -ENOENT && dirents->dir->depth >= SHARE_DEPTH) {
		*out = (struct fuse_entry_out){ .entry_valid = valid_s(dirents) };
		return 0;
	}
	return result < 0 ? result : enter(dirents, name, &st, out);
}

struct listing {
	const struct dirents *dirents;
	bool plus;
	struct vhost_buffers *out;
	size_t room;
};

/* Returns false if the name is not to be listed. Fills entry, if there is one and a node for it. */
static bool describe(const struct dirents *dirents, const struct dirent64 *host,
		     struct identity *identity, struct fuse_entry_out *entry)
{
	const char *name = host->d_name;
	struct node *dir = dirents->dir;
	struct statx st;
	int result;

	if (str_eq(name, ".") || str_eq(name, "..")) {
		*identity = (name[1] && dir->parent ? dir->parent : dir)->identity;
		return true;
	}
	result = host_files_stat_child(dirents->files, dirents->dir_fd, dir, name, &st);
	if (result == -ENOENT)
		return false;
	/* List a file that cannot be examined, or a copy would silently lack it. */
	if (result < 0) {
		*identity = (struct identity){ .device = dir->identity.device,
					       .inode = host->d_ino,
					       .type = DTTOIF(host->d_type) };
		return host_files_shows(dirents->files, dir, name, identity);
	}
	*identity = identity_of(&st);
	/* Past a limit the name is still listed, and the guest hears why when it looks it up. */
	if (entry)
		enter(dirents, name, &st, entry);
	return true;
}

/* Returns false if there is no room for it. */
static bool append(struct listing *listing, const struct dirent64 *host)
{
	static const char padding[sizeof(uint64_t)];
	struct fuse_entry_out entry = { 0 };
	struct fuse_dirent dirent = { .off = host->d_off, .namelen = strlen(host->d_name) };
	size_t entry_len = listing->plus ? sizeof(entry) : 0;
	size_t len = entry_len + FUSE_DIRENT_SIZE(&dirent);
	struct identity identity;

	if (len > listing->room)
		return false;
	if (!describe(listing->dirents, host, &identity, listing->plus ? &entry : NULL))
		return true;
	dirent.ino = inode_map_number(listing->dirents->inodes, &identity);
	dirent.type = IFTODT(identity.type);
	listing->room -= len;
	return vhost_buffers_write(listing->out, &entry, entry_len) &&
	       vhost_buffers_write(listing->out, &dirent, FUSE_NAME_OFFSET) &&
	       vhost_buffers_write(listing->out, host->d_name, dirent.namelen) &&
	       vhost_buffers_write(listing->out, padding, -dirent.namelen % sizeof(padding));
}

/* Returns 1 if it stopped for want of room, 0 at the end of the folder, or an error. */
static int fill(struct listing *listing, int64_t offset)
{
	/* With slack, so that even the shortest last record can be viewed as a whole struct. */
	_Alignas(struct dirent64) char batch[BATCH_BYTES + sizeof(struct dirent64)];
	ssize_t len;

	/* Offsets are the host's own, so they outlast a descriptor. */
	if (lseek(listing->dirents->dir_fd, offset, SEEK_SET) < 0)
		return -errno;
	while ((len = getdents64(listing->dirents->dir_fd, batch, BATCH_BYTES)) > 0) {
		for (ssize_t at = 0; at < len;) {
			const struct dirent64 *host = (const void *)(batch + at);

			if (!append(listing, host))
				return 1;
			at += host->d_reclen;
		}
	}
	return len < 0 ? -errno : 0;
}

/* The same for a made-up git folder. An offset is a number of names. */
static int fill_made_up(struct listing *listing, struct cursor names, int64_t offset)
{
	struct dirent64 entry = { .d_type = DT_REG };

	for (const char *name; cursor_string(&names, &name);) {
		if (entry.d_off++ < offset)
			continue;
		snprintf(entry.d_name, sizeof(entry.d_name), "%s", name);
		if (!append(listing, &entry))
			return 1;
	}
	return 0;
}

int dirents_list(const struct dirents *dirents, const struct request *request,
		 struct vhost_buffers *out)
{
	struct listing listing = {
		.dirents = dirents,
		.plus = request->opcode == FUSE_READDIRPLUS,
		.out = out,
		.room = request->read.size,
	};
	AUTO(buf_free) struct buf made_up = { 0 };
	int result;

	buf_append(&made_up, ".\0..", sizeof(".\0.."));
	result = host_files_list_made_up(dirents->files, dirents->dir, &made_up);
	if (result > 0)
		result = fill_made_up(&listing, cursor_over(made_up.data, made_up.len),
				      request->read.offset);
	else if (result == 0)
		result = fill(&listing, request->read.offset);
	/*
	 * Entries already added were counted as lookups, so send them. No entries would mean EOF.
	 */
	if (listing.room < request->read.size)
		return 0;
	return result > 0 ? -EINVAL : result;
}
