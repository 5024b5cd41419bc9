/* A growable byte buffer. A zeroed struct is an empty buffer. */
#pragma once

#include <stddef.h>

#include "common/base/err.h"

struct buf {
	char *data; /* NULL until first used; after that a NUL always follows the last byte */
	size_t len;
	size_t cap;
};

void buf_append(struct buf *buf, const void *data, size_t len);
void buf_puts(struct buf *buf, const char *text);
PRINTF_LIKE(2) void buf_printf(struct buf *buf, const char *fmt, ...);

/* Returns room for len more bytes. buf_commit() then says how many of them were filled. */
char *buf_reserve(struct buf *buf, size_t len);
void buf_commit(struct buf *buf, size_t len);

/* Drops len bytes from the front. */
void buf_consume(struct buf *buf, size_t len);
/* Keeps only the first len bytes. */
void buf_truncate(struct buf *buf, size_t len);
/* Drops line ends from the back. */
void buf_chomp(struct buf *buf);

/* The content as a string, never NULL. */
const char *buf_str(const struct buf *buf);
/* The content as a string that the caller frees. Leaves buf empty. */
char *buf_take(struct buf *buf);
void buf_free(struct buf *buf);
/* buf_free() for a buffer that held a secret, which is first overwritten. */
void buf_wipe(struct buf *buf);
