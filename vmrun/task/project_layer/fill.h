/* Builds a project's layer in a VM that gets the history of one commit, and nothing else. */
#pragma once

#include "images/store/stage.h"
#include "vmrun/task/project_layer/project_layer.h"

struct fill {
	const struct layer_order *order;
	const struct image *parent; /* the task's image, or an earlier layer to bring up to date */
	const char *commit;
	bool runs_setup;
};

/* Returns a descriptor that keeps gc from removing the project, which may have no task yet. */
int fill_hold_project(const struct layer_order *order, struct err *err);

/*
 * Publishes the layer under an id that starts with prefix. The caller has the project's stage, so
 * that no other layer of the project is being built.
 */
int fill_layer(const struct fill *fill, const struct stage *stage, const char *prefix,
	       struct image *out, struct err *err);
