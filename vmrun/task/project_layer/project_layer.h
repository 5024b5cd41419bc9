/*
 * A project's layer: an image on top of a task's own, which holds the clone at a commit of the
 * user's, and what setup made. A task on it checks out only the difference.
 *
 * No task's byte enters it: it is built in a VM of its own, at a commit that a local branch
 * reaches. It serves only tasks whose base reaches that commit, so it shows them nothing new.
 */
#pragma once

#include "images/store/image.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"
#include "vmrun/task/settings/setup.h"

/* With fewer files and no setup, building a layer costs more than a few launches save. */
#define PROJECT_LAYER_FILES_MIN 5000
/* A layer from which more files than this differ is replaced. */
#define PROJECT_LAYER_DRIFT_MAX 2000

struct layer_order {
	const struct places *places;
	const struct checkout *checkout;
	const struct task *task; /* it may lack a name */
	const struct setup *setup;
};

/*
 * The folder that stands for the project in its layers. Each Slurm job has a store of its own, and
 * all of one client's are to find the same layers. The caller frees it.
 */
char *project_layer_owner(const struct layer_order *order);

/*
 * Replaces *image with a layer on top of it, if the project gains by one, and first builds the
 * layer if need be. Fails only if there is a setup. If the layer had one, sets *setup_commit,
 * which the caller frees, to a commit that has the inputs which setup saw.
 */
int project_layer_use(const struct layer_order *order, struct image *image, char **setup_commit,
		      struct err *err);
