/*
 * A stage: a locked folder in the store, where an image is put together. Nothing in it counts until
 * one rename publishes it, and what a killed process leaves is swept away by the next.
 */
#pragma once

#include "images/store/image.h"
#include "images/store/manifest.h"

/* A zeroed struct is a closed one. */
struct stage {
	const char *data_dir;
	char *dir; /* the caller's to fill, and empty at first */
	int lock;  /* if dir is set. A child that may outlive the caller should inherit it */
};

/* Stages with the same key, which is part of a file's name, take turns. */
int stage_open(const char *data_dir, const char *key, struct stage *out, struct err *err);

/*
 * Publishes the raw ext4 file at root, within the stage, as an image that boots with the kernel of
 * base, the default image. name then stands for it. env is NAME=VALUE.
 */
int stage_publish_root(const struct stage *stage, const char *root, const char *name,
		       const struct strv *env, const struct image *base, struct image *out,
		       struct err *err);

/* Publishes an image of any kind that has one file, or none, under an id that starts with prefix.
 */
int stage_publish(const struct stage *stage, const char *file, const char *prefix,
		  const struct manifest *manifest, struct image *out, struct err *err);

/* Removes the folder, with whatever is still in it. */
void stage_close(struct stage *stage);

/* Removes the stages that nobody holds, and returns the bytes that they took. */
uint64_t stage_sweep(const char *data_dir, bool dry_run);
