/* One layer of an image. Its id is a hash of its inputs, so a layer in the store is reused. */
#pragma once

#include "common/digest/digest.h"
#include "images/recipe/steps.h"
#include "vmrun/task/layers/build.h"

/* A build's disk, unless the recipe says. No task on the image can have a smaller one. */
#define LAYER_DISK_DEFAULT (8 * GIB)
/* The least free space that the default leaves, if the image's root is large. */
#define LAYER_DISK_SPARE (4 * GIB)

struct layer {
	const char *name;         /* the recipe's */
	struct strv env;          /* the parent image's variables, overridden by the recipe's */
	struct services services; /* the recipe's, in a layer with no step */
	uint64_t disk_bytes;

	const struct step *step; /* NULL if only variables or services change */
	size_t step_number;
	size_t step_count;
};

/* Fills in name, env, services and disk_bytes, for a layer on top of base. Set step first. */
void layer_prepare(struct layer *layer, const struct recipe *recipe, const struct image *base);

void layer_hash(const struct layer *layer, const char *parent_id, char hash[DIGEST_HEX_LEN + 1]);

/* Whether image has, at any depth, the layer that this step of recipe makes. step may be NULL. */
bool layer_is_within(const char *data_dir, const struct recipe *recipe, const struct step *step,
		     const struct image *image);

/*
 * Each replaces *image with the layer on top of it. layer_reuse() returns 1 if the store has the
 * layer, and 0 if not.
 */
int layer_reuse(const struct build_options *options, const struct layer *layer, struct image *image,
		struct err *err);
int layer_build(const struct build_options *options, const struct layer *layer, struct image *image,
		struct err *err);

void layer_free(struct layer *layer);
