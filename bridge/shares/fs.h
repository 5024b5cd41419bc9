/*
 * A read-only FUSE file system over one folder. Trusts nothing that the guest sends, and knows no
 * transport: a request is bytes in our memory, and its reply goes to buffers that are never read.
 */
#pragma once

#include "bridge/hide/policy.h"
#include "bridge/vhost/device.h"
#include "common/base/cursor.h"

struct fs;

/* policy must outlive the result. nodes_max is NODES_MAX outside tests. */
struct fs *fs_new(const char *root, const struct hide_policy *policy, size_t nodes_max,
		  struct err *err);
void fs_free(struct fs *fs);

/* Forgets every node and handle. */
void fs_reset(struct fs *fs);

/* Serves one request, and returns the length of the reply: 0 if none is wanted or none fits. */
size_t fs_serve(struct fs *fs, struct cursor bytes, struct vhost_buffers *reply);
