/* The root file system's size, and its last moments. */
#pragma once

#include "common/base/err.h"

/* Returns once the file system fills its disk, whether this call or an earlier one grew it. */
int disk_grow(struct err *err);

/* Returns once what has been written so far would survive a crash. */
void disk_flush(void);

/* Tells the host which blocks hold nothing, so that its file need not keep them. */
int disk_trim(struct err *err);

/* Leaves everything on disk and lets nothing more be written. */
int disk_close(struct err *err);
