/* The VM in which one step runs. It has no task and no share, and ends as soon as we do. */
#pragma once

#include "vmrun/task/layers/layer.h"

/*
 * Runs the layer's step on parent, with the VM's folder inside dir. Returns the path
 * of the overlay that the step wrote, which the caller frees, or NULL.
 */
char *build_vm_run_step(const struct build_options *options, const struct layer *layer,
			const struct image *parent, const char *dir, struct err *err);
