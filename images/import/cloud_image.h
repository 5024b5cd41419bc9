/* The system on a disk image, as the appliance finds it. Trusts none of its answers. */
#pragma once

#include <stdint.h>

#include "common/base/strv.h"
#include "images/disk/session.h"

struct cloud {
	struct strv mounts; /* each mount point is followed by its device; parents come first */
	uint64_t bytes;
	uint64_t files;
};

/*
 * Finds the one Linux system on the drives, other than that on own_device, checks that it has what
 * an image needs, and measures it. Nothing is mounted before or after.
 */
int cloud_survey(guestfs_h *guestfs, const char *own_device, struct cloud *out, struct err *err);

/* Copies it into what is mounted as the root. */
int cloud_copy(guestfs_h *guestfs, const struct cloud *cloud, struct err *err);

void cloud_free(struct cloud *cloud);
