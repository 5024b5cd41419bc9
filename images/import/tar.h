/* Reading a tar archive, compressed or not, as a stream. Trusts none of it. */
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <stdint.h>

#include "common/base/cleanup.h"
#include "common/base/err.h"

#define TAR_CHUNK_BYTES 65536

DEFINE_AUTO(struct archive, archive_free)
DEFINE_AUTO(struct archive_entry, archive_entry_free)

/* Part of an open file. */
struct span {
	int fd;
	uint64_t offset;
	uint64_t len;
};

struct archive *tar_open(struct span span, struct err *err);

/* The same, but whatever span holds is read, decompressed, as a single entry. */
struct archive *tar_open_raw(struct span span, struct err *err);

/* Returns 1 and an entry that lasts until the next call, 0 at the end, or -1. */
int tar_next(struct archive *tar, struct archive_entry **entry, struct err *err);

/* Reads the entry's content. Returns 0 at its end. */
ssize_t tar_read(struct archive *tar, void *data, size_t len, struct err *err);

/* name, past any "/" and "./" at its start. */
const char *tar_plain_name(const char *name);
