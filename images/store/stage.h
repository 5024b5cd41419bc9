/*
 * A stage is a locked folder in the store, where an image is put together. One rename publishes the
 * image. The next process removes a stage that a killed process left.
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

/* Waits until no other process has a stage with this key, which becomes part of a file name. */
int stage_open(const char *data_dir, const char *key, struct stage *out, struct err *err);

/*
 * Publishes the raw ext4 file at root, within the stage, as an image that boots with the kernel of
 * base, the default image. name then stands for it, and its record says origin. env is NAME=VALUE.
 */
int stage_publish_root(const struct stage *stage, const char *root, const char *name,
		       const char *origin, const struct strv *env, const struct image *base,
		       struct image *out, struct err *err);

/* Publishes an image that has one file, or none, under an id that starts with prefix. */
int stage_publish(const struct stage *stage, const char *file, const char *prefix,
		  const struct manifest *manifest, struct image *out, struct err *err);

/* Removes the folder, with whatever is still in it. */
void stage_close(struct stage *stage);

/* Removes the stages that nobody holds, and returns the bytes that they took. */
uint64_t stage_remove_abandoned(const char *data_dir, bool dry_run);
