/* Removes images. It never removes one that is open, or that a task or another image stands on. */
#pragma once

#include "common/base/strv.h"
#include "common/text/units.h"
#include "vmrun/task/gc/gc.h"

/* How much is kept of one project's layers, beside those that tasks stand on. */
#define IMAGES_SPARE_LAYERS_MAX 4
#define IMAGES_SPARE_BYTES_MAX (20 * GIB)

/*
 * Removes the image of that name or id, and then the layers that only it used. If the image has
 * other names, only the given name is removed.
 */
int images_remove(const struct gc *gc, const char *word, struct err *err);

/* Removes what builds left, and every image with no name that nothing has used for idle_s. */
int images_prune(const struct gc *gc, uint64_t idle_s, struct err *err);

/* Removes the layers of each project whose folder is gone, or is among those in going. */
int images_remove_orphans(const struct gc *gc, const struct strv *going, struct err *err);

/* Holds the project's spare layers to the limits above. The least recently used go first. */
int images_bound_project(const struct places *places, const char *project_dir, struct err *err);
