/*
 * The only way from a node to the host's files, and so the one place that asks what the guest
 * may see. Trusts no path to have stayed as it was: each is walked afresh from the root, through no
 * symlink. Failures are negative errnos; -ESTALE means that the node's file is no longer there.
 */
#pragma once

#include "bridge/hide/decider.h"
#include "bridge/shares/nix_store.h"
#include "bridge/shares/node.h"

struct host_files {
	int root;
	struct decider *decider;
	struct nix_store *nix_store;
};

/* Returns an O_PATH descriptor for the node's file, and fills st. */
int host_files_locate(const struct host_files *files, struct node *node, struct statx *st);

/* The same, but open for reading. The node must be a regular file or a folder. */
int host_files_open(const struct host_files *files, struct node *node, struct statx *st);

/* Examines name in dir, which dir_fd is open on. What may not be seen gives -ENOENT. */
int host_files_stat_child(const struct host_files *files, int dir_fd, struct node *dir,
			  const char *name, struct statx *st);

/*
 * If dir is, or is in, a made-up git folder, appends its names, each ended by a NUL, and returns 1.
 * Returns 0 if the host's own listing holds.
 */
int host_files_list_made_up(const struct host_files *files, struct node *dir, struct buf *names);

/* Whether name, known only from its folder's listing, may be listed in dir. */
bool host_files_shows(const struct host_files *files, struct node *dir, const char *name,
		      const struct identity *identity);

/*
 * Whether what fd is open on may still be read. It must not have been hidden, and its share must
 * still be attached. A file may have been renamed or deleted, if it was not written to as well.
 */
bool host_files_still_readable(const struct host_files *files, struct node *node, int fd);

/*
 * Returns how many bytes of the regular file at fd the guest may read, or -EACCES if it holds a
 * private key. The file is searched again after each write to it.
 */
int64_t host_files_readable_size(const struct host_files *files, struct node *node, int fd);

int statx_fd(int fd, struct statx *st);

/* These two fill st as the guest is to see it: by the node's name, or by its open descriptor. */
int host_files_stat(const struct host_files *files, struct node *node, struct statx *st);
int host_files_fstat(const struct node *node, int fd, struct statx *st);

/* The depth of the nodes ROOT/shares/NAME, ROOT/base/objects and ROOT/nix/store. */
#define SHARE_DEPTH 2
