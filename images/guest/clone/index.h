/* Walks a SHA-1 index that is not split, without starting another git. */
#pragma once

#include "common/base/err.h"
#include "common/wire/index_file.h"

#define INDEX_FILE_MAX (1 << 30)
/* Options that have git write the index in a form that we read. */
#define INDEX_FORM_OPTIONS "-c", "index.version=2", "-c", "core.splitIndex=false"

typedef int index_visit_fn(const struct index_entry *entry, void *context, struct err *err);

/* Visits each entry of the index at path. It may fail after some were visited. */
int index_walk(const char *path, index_visit_fn *visit, void *context, struct err *err);

/* Fails unless each file that the index wants in the working tree is there, at its full size. */
int index_verify(const char *repo, struct err *err);
