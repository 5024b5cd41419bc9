/* An image's record: what it was built from, when, and how large its files are. */
#pragma once

#include <stdint.h>

#include "images/store/recipe.h"

#define MANIFEST_FORMAT 1

struct manifest {
	uint64_t kernel_bytes;
	uint64_t initramfs_bytes;
	uint64_t root_bytes;
};

/* Records the files that are in dir. */
int manifest_write(const char *dir, const struct recipe *recipe, struct err *err);

/* Reads the record in dir, and fails unless the files there are as it says. */
int manifest_read(const char *dir, struct manifest *out, struct err *err);
