/* Rewrites a tar archive that came from a guest, and is not trusted, into one fit to unpack. */
#pragma once

#include "common/base/err.h"

struct tar_filter_limits {
	int start_ms;   /* until the first byte */
	int silence_ms; /* between bytes after that */
	long long max_bytes;
};

/*
 * Reads in to its end. Files, folders and links under "./" go to out under "agent/", with no owner
 * and no set-uid, set-gid or sticky bit. Devices, FIFOs and names that lead elsewhere are left out.
 * A symlink's target stays as it is.
 */
int tar_filter_copy(int in, int out, const struct tar_filter_limits *limits, struct err *err);
