/*
 * The files and folders that the guest holds open. Reads name their offset, so a handle is only a
 * count on its node, and all of a node's handles share one descriptor. When descriptors run short
 * the least recently used is closed, and opened again on demand. Failures are negative errnos.
 */
#pragma once

#include "bridge/shares/host_files.h"

#define HANDLES_FDS_MAX 896
/* Of RLIMIT_NOFILE, this many are left for vhost-user and for the current request. */
#define HANDLES_FDS_RESERVED 64

struct handles {
	const struct host_files *files;
	struct nodes *nodes;
	size_t count;
	struct node_list with_fd; /* least recently used first */
	size_t fd_count;
	size_t fd_max;
};

/* Borrows files and nodes. */
void handles_init(struct handles *handles, const struct host_files *files, struct nodes *nodes);

/* Closes every descriptor. The nodes must be cleared next. */
void handles_clear(struct handles *handles);

/* Opens a regular file or a folder, and fills st. */
int handles_open(struct handles *handles, struct node *node, struct statx *st);

/* May free the node. */
int handles_close(struct handles *handles, struct node *node);

/* Returns an open node's descriptor, which any later handles_ call may close. */
int handles_fd(struct handles *handles, struct node *node);
