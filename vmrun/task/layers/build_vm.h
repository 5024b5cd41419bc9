/*
 * The VM in which one step runs. To its supervisor it is a task whose launch never ends, so it goes
 * as soon as we do. It has no project and no share, and a task store of its own.
 */
#pragma once

#include "vmrun/task/layers/layer.h"

/*
 * Runs the layer's step on parent, with dir, an empty folder, as the task store. Returns the path
 * of the overlay that the step wrote, which the caller frees, or NULL.
 */
char *build_vm_run_step(const struct build_options *options, const struct layer *layer,
			const struct image *parent, const char *dir, struct err *err);
