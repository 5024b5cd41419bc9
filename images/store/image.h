/*
 * Images on disk, under DATA/images. A built image never changes and its id is never used again,
 * since other images and every task's disk are overlays on one.
 */
#pragma once

#include <stdint.h>

#include "common/base/err.h"
#include "common/base/strv.h"
#include "images/store/services.h"

#define IMAGE_DEFAULT "default"
/* QEMU 7.2 has been seen not to get past its firmware with 62. */
#define IMAGE_LAYERS_MAX 32

/*
 * An image cannot be removed while it is open. A launch keeps it open until it has written the
 * task's record, which protects the image from then on.
 */
struct image {
	char *id;
	char *kernel;    /* ELF, for a PVH boot */
	char *initramfs; /* an uncompressed cpio archive of modules; /init is added at each boot */
	char *kernel_root;   /* the root that this host built with the kernel: it has the modules */
	char *root;          /* raw ext4 */
	struct strv layers;  /* qcow2 files, each an overlay on the one before, or on root */
	uint64_t root_bytes; /* the least that a task's disk can be */
	struct strv env;     /* NAME=VALUE, for every command */
	struct services services;
	struct strv hooks;   /* from a container's record, at any depth */
	struct strv ignored; /* likewise */
	char *nix_closure;   /* the file that lists what it gets of the host's Nix store, or NULL */
	size_t depth;        /* how many ancestors it has */
	int hold;            /* a shared lock on its folder, if id is set */
};

/* Returns 1 and the image of that name, 0 if there is none, or -1. It builds nothing. */
int image_find(const char *data_dir, const char *name, struct image *out, struct err *err);

/* The same for an image whose id starts with prefix. */
int image_find_prefix(const char *data_dir, const char *prefix, struct image *out, struct err *err);

/* Opens the image that a task was started on. err->code is ENOENT if there is none. */
int image_open(const char *data_dir, const char *id, struct image *out, struct err *err);

/* Opens the default image, and first builds it if need be, with progress on standard error. */
int image_ensure_default(const char *data_dir, struct image *out, struct err *err);

/* The backing file for an overlay on the image, and its format as QEMU names it. */
const char *image_top(const struct image *image, const char **format);

void image_free(struct image *image);
