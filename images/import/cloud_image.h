/*
 * Finds and copies the Linux system on a cloud disk image. Trusts none of the appliance's answers.
 */
#pragma once

#include <stdint.h>

#include "common/base/strv.h"
#include "images/disk/guestfs_session.h"

struct cloud_image {
	struct strv mounts; /* each mount point is followed by its device; parents come first */
	uint64_t bytes;
	uint64_t files;
};

/*
 * Finds the one Linux system on the drives, other than that on own_device, checks that it has what
 * an image needs, and measures it. Nothing is mounted before or after.
 */
int cloud_image_inspect(guestfs_h *guestfs, const char *own_device, struct cloud_image *out,
			struct err *err);

/* Copies it into what is mounted as the root. */
int cloud_image_copy(guestfs_h *guestfs, const struct cloud_image *cloud, struct err *err);

void cloud_image_free(struct cloud_image *cloud);
