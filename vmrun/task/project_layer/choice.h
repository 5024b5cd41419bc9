/* Decides which stored layer serves a task, or what to build. It changes nothing. */
#pragma once

#include "vmrun/task/project_layer/project_layer.h"

/* A zeroed struct means that the task gets no layer. */
struct choice {
	char *own_commit; /* the nearest to the task's base that is the user's */
	char *prefix;     /* of the id of each layer with this project, image, shape and setup */

	char *stored; /* the id of the best layer that fits, or NULL */

	/* Set if no layer fits, or if that one has drifted far. */
	char *build_at; /* a commit */
	char *build_on; /* the id of a layer to bring up to date; NULL to start from the image */
};

int choice_make(const struct layer_order *order, const char *image_id, struct choice *out,
		struct err *err);

void choice_free(struct choice *choice);
