/* An image's record: what it was built from, when, and how large its files are. */
#pragma once

#include <stdint.h>

#include "images/store/recipe.h"

#define RECORD_VERSION 1

struct record {
	uint64_t kernel_bytes;
	uint64_t initramfs_bytes;
	uint64_t root_bytes;
};

/* Records the files that are in dir. */
int record_write(const char *dir, const struct recipe *recipe, struct err *err);

/* Reads the record in dir, and fails unless the files there are as it says. */
int record_read(const char *dir, struct record *out, struct err *err);
