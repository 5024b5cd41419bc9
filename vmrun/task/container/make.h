/* Builds a container's layer, in a VM that gets the history of one commit and nothing else. */
#pragma once

#include "images/store/stage.h"
#include "vmrun/task/container/tree_listing.h"
#include "vmrun/task/layers/build.h"
#include "vmrun/task/project_layer/project_layer.h"
#include "vmrun/task/settings/environment.h"

struct container_job {
	const struct build_options *options;
	const struct layer_order *order;
	const struct environment_kind *kind;
	char *file; /* the one of the kind's that the commit has */
	char *commit;
	struct tree_listing tree;
	struct strv allow;
	struct image builder; /* has Docker, and images/container/tools */
	char *prefix;         /* of the layer's id */
};

/* The caller has the project's stage. */
int container_make(const struct container_job *job, const struct stage *stage, struct image *out,
		   struct err *err);

void container_job_free(struct container_job *job);
