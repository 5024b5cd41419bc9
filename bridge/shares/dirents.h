/* Answers the FUSE requests for a folder's entries. Failures are negative errnos. */
#pragma once

#include "bridge/shares/host_files.h"
#include "bridge/shares/request.h"
#include "bridge/vhost/device.h"

struct dirents {
	const struct host_files *files;
	struct nodes *nodes;
	struct inode_map *inodes;
	struct node *dir;
	int dir_fd;
};

/* Answers LOOKUP. A missing name may succeed with node id 0, which lets the guest cache that. */
int dirents_look_up(const struct dirents *dirents, const char *name, struct fuse_entry_out *out);

/* Answers READDIR or READDIRPLUS. dir_fd must be open for reading, and out have the room asked. */
int dirents_list(const struct dirents *dirents, const struct request *request,
		 struct vhost_buffers *out);
