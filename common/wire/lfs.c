#include "common/wire/lfs.h"

#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define BEFORE_ID "version https://git-lfs.github.com/spec/v1\noid sha256:"
#define BEFORE_SIZE "\nsize "

#define FNV_OFFSET UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

bool lfs_pointer_parse(const char *text, size_t len, struct lfs_pointer *out)
{
	char copy[LFS_POINTER_MAX + 1] = { 0 };
	AUTO(buf_free) struct buf canonical = { 0 };
	const char *id, *size;

	if (len == 0 || len > LFS_POINTER_MAX)
		return false;
	memcpy(copy, text, len);
	id = str_after(copy, BEFORE_ID);
	if (!id || str_hex_len(id) != LFS_ID_LEN)
		return false;
	size = str_after(id + LFS_ID_LEN, BEFORE_SIZE);
	if (!size)
		return false;
	*out = (struct lfs_pointer){ .size = strtoull(size, NULL, 10) };
	memcpy(out->id, id, LFS_ID_LEN);
	lfs_pointer_format(out, &canonical);
	return out->size > 0 && canonical.len == len && memcmp(canonical.data, text, len) == 0;
}

void lfs_pointer_format(const struct lfs_pointer *pointer, struct buf *out)
{
	buf_printf(out, BEFORE_ID "%s" BEFORE_SIZE "%" PRIu64 "\n", pointer->id, pointer->size);
}

char *lfs_like_dir(const char *dir, const char *start, uint64_t size)
{
	uint64_t hash = FNV_OFFSET;

	for (size_t i = 0; i < size && i < LFS_KEY_SPAN; i++)
		hash = (hash ^ (unsigned char)start[i]) * FNV_PRIME;
	return xasprintf("%s/" LFS_LIKE_DIR "/%" PRIu64 "-%016" PRIx64, dir, size, hash);
}
