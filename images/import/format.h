/* What a file is, by its content. Its name counts for nothing. */
#pragma once

#include "images/import/tar.h"

enum format {
	FORMAT_QCOW2,     /* that refers to no other file */
	FORMAT_TARBALL,   /* of a root file system */
	FORMAT_CONTAINER, /* an OCI archive, or one from `docker save` */
};

/* Anything else is refused, with the way out if there is one. */
int format_detect(struct span file, enum format *out, struct err *err);
