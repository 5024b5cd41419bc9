/* One layer of an image: named by all that goes into it, and built only if the store lacks it. */
#pragma once

#include "common/digest/digest.h"
#include "images/recipe/steps.h"
#include "vmrun/task/layers/build.h"

/* A build's disk, unless the recipe says. No task on the image can have a smaller one. */
#define LAYER_DISK_DEFAULT (8 * GIB)
/* The least room that this leaves beyond a large root. */
#define LAYER_DISK_SPARE (4 * GIB)

struct layer {
	const char *name; /* the recipe's */
	struct strv env;  /* the image's variables, and the recipe's in their place */
	uint64_t disk_bytes;

	const struct step *step; /* NULL if only the variables change */
	size_t step_number;
	size_t step_count;
};

/* Sets the name, the variables and the disk of a layer on base, whose step is set. */
void layer_prepare(struct layer *layer, const struct recipe *recipe, const struct image *base);

void layer_hash(const struct layer *layer, const char *parent_id, char hash[DIGEST_HEX_LEN + 1]);

/* Each replaces *image with the layer on top of it. The first returns 1, or 0 if there is none. */
int layer_reuse(const struct build_options *options, const struct layer *layer, struct image *image,
		struct err *err);
int layer_build(const struct build_options *options, const struct layer *layer, struct image *image,
		struct err *err);

void layer_free(struct layer *layer);
