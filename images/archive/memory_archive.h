/* Writes an archive into memory, with no times and no owners: an initramfs, or a recipe's files. */
#pragma once

#include <archive.h>

#include "common/base/buf.h"

/* A zeroed struct has not begun. */
struct memory_archive {
	struct archive *writer;
};

/* format is an ARCHIVE_FORMAT_. The archive is appended to out, which must outlive it. */
int memory_archive_begin(struct memory_archive *archive, int format, struct buf *out,
			 struct err *err);

/* path is absolute. content is a regular file's bytes or a symlink's target, and else unused. */
int memory_archive_add(struct memory_archive *archive, const char *path, mode_t mode, dev_t device,
		       const struct buf *content, struct err *err);

int memory_archive_finish(struct memory_archive *archive, struct err *err);
void memory_archive_free(struct memory_archive *archive);
