/* Writes the kind of cpio archive that the kernel unpacks as an initramfs. */
#pragma once

#include <sys/types.h>

#include "common/base/buf.h"
#include "common/base/err.h"

/* A zeroed struct has not begun. */
struct cpio {
	struct archive *writer;
};

/* The archive is appended to out, which must outlive cpio. */
int cpio_begin(struct cpio *cpio, struct buf *out, struct err *err);

/* path is absolute. content is NULL for anything but a regular file. */
int cpio_add(struct cpio *cpio, const char *path, mode_t mode, dev_t device,
	     const struct buf *content, struct err *err);

int cpio_finish(struct cpio *cpio, struct err *err);
void cpio_free(struct cpio *cpio);
