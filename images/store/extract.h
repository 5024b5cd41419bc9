/* Copying files out of a task's disk, which the host itself never mounts or parses. */
#pragma once

#include <stdbool.h>

#include "common/base/err.h"
#include "images/store/image.h"

/*
 * Writes a plain tar archive of the guest's home folder to out, with every name under "agent/".
 * overlay is a qcow2 file on top of image, which no VM may be using; it does not change.
 * scratch_dir is an empty folder for the caller to remove: nothing is left anywhere else, and no
 * process outlives the caller. After a failure, out may hold part of an archive.
 */
int extract_home(const struct image *image, const char *overlay, bool kvm, const char *scratch_dir,
		 int out, struct err *err);
