/* Rewrites a tar archive that came from a guest, and is not trusted, into one fit to unpack. */
#pragma once

#include <sys/types.h>

#include "common/base/err.h"

#define TAR_FILTER_MAX_BYTES (1LL << 40)

struct tar_filter_limits {
	int start_ms;   /* until the first byte */
	int silence_ms; /* between bytes after that */
	long long max_bytes;
};

/*
 * Reads in, which libguestfs writes, to its end. Files, folders and links under "./" go to out
 * under "agent/", with no owner and no set-uid, set-gid or sticky bit. Devices, FIFOs and names
 * that lead elsewhere are left out. A symlink's target stays as it is.
 */
int tar_filter_copy(int in, int out, const struct tar_filter_limits *limits, struct err *err);

struct tar_source {
	const char *sender; /* for errors */
	const char *top;    /* in place of "./" */
	/* Points *data at the next bytes. Returns their number, 0 at the end, or -1. */
	ssize_t (*next)(void *context, const void **data, struct err *err);
	void *context;
};

/* The same, from any source. */
int tar_filter_copy_from(const struct tar_source *source, int out, long long max_bytes,
			 struct err *err);
