/* The manifests of an OCI archive, or of one from `docker save`. Trusts none of them. */
#pragma once

#include "common/base/strv.h"
#include "images/import/merge.h"

/*
 * Finds the archive's one image for linux/amd64, and gives its layers and its variables. spool is
 * an empty file, in which the layers then lie.
 */
int container_read(struct span archive, int spool, struct layers *layers, struct strv *env,
		   struct err *err);
