/* Reads git's index, of version 2 or 3 and in one piece, without starting another git. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/err.h"

#define INDEX_FILE_MAX (1 << 30)

struct index_entry {
	const char *path;
	uint32_t mode;
	uint32_t size;
	uint8_t id[20];
	bool skipped; /* outside a sparse checkout */
	bool assumed_unchanged;
};

typedef int index_visit_fn(const struct index_entry *entry, void *context, struct err *err);

/* Visits each entry of the index at path. It may fail after some were visited. */
int index_walk(const char *path, index_visit_fn *visit, void *context, struct err *err);

/* Fails unless each file that the index wants in the working tree is there, at its full size. */
int index_verify(const char *repo, struct err *err);
