/* Detects the format of a file to import, by its content and never by its name. */
#pragma once

#include "images/import/tar.h"

enum format {
	FORMAT_QCOW2,     /* that refers to no other file */
	FORMAT_TARBALL,   /* of a root file system */
	FORMAT_CONTAINER, /* an OCI archive, or one from `docker save` */
};

/* Any other format is refused, with a hint on how to convert it where possible. */
int format_detect(struct span file, enum format *out, struct err *err);
