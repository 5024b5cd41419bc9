#include "bridge/shares/attr.h"

#include <sys/sysmacros.h>

#include "common/wire/guest.h"

#define INODE_LOW_BITS 48
#define INODE_HASHED (UINT64_C(1) << 63)

static uint64_t to_ns(struct statx_timestamp time)
{
	return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Fibonacci hashing, which spreads neighbouring values far apart. */
static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static uint64_t birth_ns(const struct statx *st)
{
	/* The guest caches a link's target for good, so any change must make it another link. */
	if (S_ISLNK(st->stx_mode))
		return to_ns(st->stx_ctime);
	/* Not for a folder: overlayfs changes its birth time at the first write. */
	if (S_ISDIR(st->stx_mode) || !(st->stx_mask & STATX_BTIME))
		return 0;
	return to_ns(st->stx_btime);
}

struct identity identity_of(const struct statx *st)
{
	return (struct identity){
		.device = makedev(st->stx_dev_major, st->stx_dev_minor),
		.inode = st->stx_ino,
		.birth_ns = birth_ns(st),
		.type = st->stx_mode & S_IFMT,
	};
}

bool identity_equal(const struct identity *a, const struct identity *b)
{
	return a->device == b->device && a->inode == b->inode && a->birth_ns == b->birth_ns &&
	       a->type == b->type;
}

uint64_t attr_last_write(const struct statx *st)
{
	return mix(mix(0, to_ns(st->stx_mtime)), st->stx_size);
}

uint64_t attr_version(const struct statx *st, time_t now)
{
	if (st->stx_ctime.tv_sec >= now - ATTR_GRANULARITY_S)
		return 0;
	return mix(attr_last_write(st), to_ns(st->stx_ctime));
}

uint64_t inode_map_number(struct inode_map *map, const struct identity *file)
{
	struct inode_range range = { file->device, file->inode >> INODE_LOW_BITS };
	uint64_t low_bits = file->inode & ((UINT64_C(1) << INODE_LOW_BITS) - 1);
	size_t i = 0;

	while (i < map->count && (map->ranges[i].device != range.device ||
				  map->ranges[i].high_bits != range.high_bits))
		i++;
	if (i == INODE_RANGES_MAX)
		return INODE_HASHED | mix(mix(0, file->device), file->inode);
	if (i == map->count)
		map->ranges[map->count++] = range;
	return (uint64_t)(i + 1) << INODE_LOW_BITS | low_bits;
}

struct fuse_attr attr_for_guest(struct inode_map *map, const struct statx *st)
{
	struct identity file = identity_of(st);

	return (struct fuse_attr){
		.ino = inode_map_number(map, &file),
		.size = st->stx_size,
		.blocks = st->stx_blocks,
		.atime = st->stx_atime.tv_sec,
		.mtime = st->stx_mtime.tv_sec,
		.ctime = st->stx_ctime.tv_sec,
		.atimensec = st->stx_atime.tv_nsec,
		.mtimensec = st->stx_mtime.tv_nsec,
		.ctimensec = st->stx_ctime.tv_nsec,
		.mode = st->stx_mode & (S_IFMT | ACCESSPERMS),
		.nlink = st->stx_nlink,
		.uid = GUEST_UID,
		.gid = GUEST_GID,
		.blksize = st->stx_blksize,
	};
}
