/* Adapts an imported system, which is mounted in the appliance, to the guest program. */
#pragma once

#include "images/disk/guestfs_session.h"

/* Fails unless it has a shell and a recent git, for x86-64. It adds only a missing /dev. */
int adapt_check(guestfs_h *guestfs, struct err *err);

/* Adds the guest's user and folders, and the kernel's modules from the default image's root. */
int adapt_root(guestfs_h *guestfs, const char *default_device, struct err *err);
