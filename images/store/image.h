/*
 * Images on disk, under DATA/images. A built image never changes and its id is never used again,
 * since every task's disk is an overlay on one.
 */
#pragma once

#include <stdint.h>

#include "common/base/err.h"

#define IMAGE_DEFAULT "default"

struct image {
	char *id;
	char *kernel;    /* ELF, for a PVH boot */
	char *initramfs; /* an uncompressed cpio archive of modules; /init is added at each boot */
	char *root;      /* raw ext4 */
	uint64_t root_bytes; /* the least that a task's disk can be */
};

/* Returns 1 and the image built from the named recipe as it is now, 0 if there is none, or -1. */
int image_find(const char *data_dir, const char *name, struct image *out, struct err *err);

/* Opens the image that a task was started on. */
int image_open(const char *data_dir, const char *id, struct image *out, struct err *err);

/* As image_find(), but builds the image if need be, with progress on standard error. Returns 0. */
int image_ensure(const char *data_dir, const char *name, struct image *out, struct err *err);

void image_free(struct image *image);
