/*
 * The only way from a node to the host's files, and so the one place that asks what the guest
 * may see. Trusts no path to have stayed as it was: each is walked afresh from the root, through no
 * symlink. Failures are negative errnos; -ESTALE means that the node's file is no longer there.
 */
#pragma once

#include "bridge/hide/decider.h"
#include "bridge/shares/node.h"

struct view {
	int root;
	struct judge *judge;
};

/* Returns an O_PATH descriptor for the node's file, and fills st. */
int view_locate(const struct view *view, struct node *node, struct statx *st);

/* The same, but open for reading. The node must be a regular file or a folder. */
int view_open(const struct view *view, struct node *node, struct statx *st);

/* Examines name in dir, which dir_fd is open on. What may not be seen gives -ENOENT. */
int view_child(const struct view *view, int dir_fd, struct node *dir, const char *name,
	       struct statx *st);

/*
 * If dir is, or is in, a made-up git folder, appends its names, each ended by a NUL, and returns 1.
 * Returns 0 if the host's own listing holds.
 */
int view_list_made_up(const struct view *view, struct node *dir, struct buf *names);

/* Whether name, known only from its folder's listing, may be listed in dir. */
bool view_lists(const struct view *view, struct node *dir, const char *name,
		const struct identity *identity);

/*
 * Whether what fd is open on may still be read. It must not have been hidden, and its share must
 * still be attached. A file may have been renamed or deleted, if it was not written to as well.
 */
bool view_still_offers(const struct view *view, struct node *node, int fd);

/*
 * Returns how many bytes of a regular file, which fd is open on, have been found fit to read; or
 * -EACCES if it holds a private key. It looks again after each write.
 */
int64_t view_clear_content(const struct view *view, struct node *node, int fd);

int view_stat(int fd, struct statx *st);

/* These two fill st as the guest is to see it: by the node's name, or by its open descriptor. */
int view_examine(const struct view *view, struct node *node, struct statx *st);
int view_measure(const struct node *node, int fd, struct statx *st);

/* ROOT/shares/NAME and ROOT/base/objects lie this deep. */
#define VIEW_SHARE_DEPTH 2
