/*
 * Runs a recipe's script, and with it mmdebstrap. It gets mount and PID namespaces of its own, so
 * however the caller ends, no mount or process is left. Debian's signed packages are trusted.
 */
#pragma once

#include "images/build/progress.h"
#include "images/build/sources.h"
#include "images/store/base.h"

#define ROOTFS_TIMEOUT_MS (60 * 60 * 1000)

/* What the script leaves beside the root disk. */
#define ROOTFS_VMLINUZ "vmlinuz"
#define ROOTFS_MODULES "modules"

/* Fails, saying how to mend it, if the host lacks something that a build needs. */
int rootfs_check_host(struct err *err);

/* Fills dir. The script inherits the descriptor lock, so the lock is held until it has ended. */
int rootfs_build(const char *dir, const struct base_recipe *recipe, const struct sources *sources,
		 int lock, struct progress *progress, struct err *err);
