/*
 * The environments `devcontainer` and `dockerfile`. A VM has Docker build the project's image at a
 * commit of the user's, and makes it the root of its own disk, which becomes a layer. The guest's
 * half is images/container.
 */
#pragma once

#include "vmrun/task/layers/build.h"
#include "vmrun/task/project_layer/project_layer.h"
#include "vmrun/task/settings/settings.h"

/*
 * If the settings ask for one of the two, finds or builds its layer, opens it as *out, and makes it
 * the base of the settings' recipes.
 */
int container_use(const struct build_options *options, const struct layer_order *order,
		  struct settings *settings, struct image *out, struct err *err);

/*
 * For a task on any image. If that has a dev container in it, names the keys that were ignored, and
 * puts the commands for the container's creation before the settings' own setup.
 */
void container_prepare_setup(const struct image *image, struct settings *settings);
