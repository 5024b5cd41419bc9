/*
 * Lends a project's tasks what the user has built for it with Nix. The closure is an image with no
 * disk, under the project's layer. Its folder holds garbage-collector roots, so the host keeps the
 * paths for just as long as the image stays.
 */
#pragma once

#include "vmrun/task/project_layer/project_layer.h"

/* Replaces *image with one on top of it that has the closure of roots, unless there are none. */
int nix_image_add(const struct layer_order *order, const struct strv *roots, struct image *image,
		  struct err *err);
