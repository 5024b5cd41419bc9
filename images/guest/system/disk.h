/* Grows, syncs and closes the root file system, and mounts a crashed one for a rescue. */
#pragma once

#include "common/base/err.h"

/* Returns once the file system fills its disk, whether this call or an earlier one grew it. */
int disk_grow(struct err *err);

/* Returns once what has been written so far would survive a crash. */
void disk_flush(void);

/* Tells the host which blocks hold nothing, so that its file need not keep them. */
int disk_trim(struct err *err);

/* Leaves the disk clean, and makes all writes wait. Returns a descriptor for disk_thaw(), or -1. */
int disk_freeze(struct err *err);
int disk_thaw(int frozen, struct err *err);

/* Leaves everything on disk and lets nothing more be written. */
int disk_close(struct err *err);

/* Mounts a dead VM's disk on CRASHED_ROOT_DIR, and its home and temporary folders over ours. */
int disk_mount_crashed(struct err *err);
