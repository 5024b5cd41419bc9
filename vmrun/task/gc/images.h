/* Removes images. It never removes one that is open, or that a task or another image stands on. */
#pragma once

#include "vmrun/task/gc/gc.h"

/*
 * Removes the image of that name or id, and then the layers that only it used. If the image has
 * other names, only the given name is removed.
 */
int images_remove(const struct gc *gc, const char *word, struct err *err);

/* Removes what builds left, and every image with no name that nothing has used for idle_s. */
int images_prune(const struct gc *gc, uint64_t idle_s, struct err *err);
