/* Tells the guest of names: one at a time, or a folder's worth. Failures are negative errnos. */
#pragma once

#include "bridge/shares/host_files.h"
#include "bridge/shares/request.h"
#include "bridge/vhost/device.h"

struct names {
	const struct view *view;
	struct nodes *nodes;
	struct inode_map *inodes;
	struct node *dir;
	int dir_fd;
};

/* Answers LOOKUP. A missing name may succeed with node id 0, which lets the guest remember that. */
int names_look_up(const struct names *names, const char *name, struct fuse_entry_out *out);

/* Answers READDIR or READDIRPLUS. dir_fd must be open for reading, and out have the room asked. */
int names_list(const struct names *names, const struct request *request, struct vhost_buffers *out);
