/* Copies of mount trees, held as descriptors while they are attached nowhere. */
#pragma once

#include <stdbool.h>

#include "common/base/err.h"

/* Returns a copy of source and every mount beneath it, without set-uid. Follows symlinks. */
int mount_tree_copy(const char *source, bool writable, struct err *err);

/* Returns an empty tmpfs. */
int mount_tree_new(struct err *err);

/* Attaches tree at target. If that is missing, it is created as a folder or a file to match. */
int mount_tree_attach(int tree, const char *target, struct err *err);
