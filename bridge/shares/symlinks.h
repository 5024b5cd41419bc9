/*
 * Symlinks, as the guest is to see them. An absolute target inside a share is a path of the host's,
 * so it is shown as the guest's path of the same file. Only text changes: the guest's kernel
 * follows the link, and each name on the way is judged as any other.
 */
#pragma once

#include "common/base/buf.h"

/*
 * Appends the target of the link name in dir_fd; with an empty name, of dir_fd itself. root is the
 * folder that is served. Returns 0 or a negative errno.
 */
int symlinks_read(int root, int dir_fd, const char *name, struct buf *target);
