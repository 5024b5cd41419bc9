/*
 * The root file system that an import fills. The host creates it empty; from then on only the
 * appliance opens it.
 */
#pragma once

#include <stdint.h>

#include "images/disk/guestfs_session.h"
#include "images/disk/workspace.h"

#define TARGET_NAME "imported"
#define TARGET_PATH WORKSPACE "/" TARGET_NAME

int target_create(struct err *err);

/* The size that holds this much, and what adapt_root() adds. */
uint64_t target_size(uint64_t bytes, uint64_t files);

/* Mounts it as the appliance's root, and grows it to size. */
int target_mount(guestfs_h *guestfs, const char *device, uint64_t size, struct err *err);

/* Shuts the appliance down, and cuts the file to size. */
int target_finish(guestfs_h *guestfs, uint64_t size, struct err *err);
