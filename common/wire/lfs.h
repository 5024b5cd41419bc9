/*
 * Git LFS pointers, and the folder LFS_DIR among the base store's objects:
 *
 *   ID            the content that a pointer names
 *   like/KEY/ID   empty: lets a guest find the ID of some content without hashing all of it
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/buf.h"

#define LFS_DIR "lfs"
#define LFS_LIKE_DIR "like"
#define LFS_ID_LEN 64
#define LFS_POINTER_MAX 160
#define LFS_KEY_SPAN 65536

struct lfs_pointer {
	char id[LFS_ID_LEN + 1]; /* the content's SHA-256 */
	uint64_t size;
};

/*
 * Accepts only the exact form that lfs_pointer_format() writes, so that cleaning the content gives
 * the same blob again.
 */
bool lfs_pointer_parse(const char *text, size_t len, struct lfs_pointer *out);
void lfs_pointer_format(const struct lfs_pointer *pointer, struct buf *out);

/*
 * The path dir/like/KEY for content of this size. KEY depends on up to LFS_KEY_SPAN bytes at start.
 * The caller frees the result.
 */
char *lfs_like_dir(const char *dir, const char *start, uint64_t size);
