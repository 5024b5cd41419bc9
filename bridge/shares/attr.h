/* What a host file's statx() says: which file it is, whether it changed, what the guest sees. */
#pragma once

#include <linux/fuse.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* What to ask of statx(). */
#define ATTR_MASK (STATX_BASIC_STATS | STATX_BTIME)

/* How long the guest may cache a name, its absence, or attributes. */
#define ATTR_VALID_S 1

/* The coarsest time stamps that a file system keeps. Two changes this close may look like one. */
#define ATTR_GRANULARITY_S 2

#define INODE_RANGES_MAX 1024

/* Tells a file from any other that had, or will have, its name. */
struct identity {
	uint64_t device;
	uint64_t inode;
	uint64_t birth_ns; /* inode numbers are reused at once */
	mode_t type;
};

struct identity identity_of(const struct statx *st);
bool identity_equal(const struct identity *a, const struct identity *b);

/* A value that a write changes, and a rename does not. */
uint64_t attr_last_write(const struct statx *st);

/* A value that changes whenever the content does, or 0 if it changed too lately to be sure. */
uint64_t attr_version(const struct statx *st, time_t now);

/* Folds the inode numbers of many file systems into one space. A zeroed struct is ready. */
struct inode_map {
	struct inode_range {
		uint64_t device;
		uint64_t high_bits;
	} ranges[INODE_RANGES_MAX];
	size_t count;
};

/* Never 0, and always the same for one file. Past INODE_RANGES_MAX it is a 63-bit hash. */
uint64_t inode_map_number(struct inode_map *map, const struct identity *file);

struct fuse_attr attr_for_guest(struct inode_map *map, const struct statx *st);
