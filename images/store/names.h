/* The names that images are known by. A name can move; the default image needs none. */
#pragma once

#include "common/base/err.h"
#include "common/base/strv.h"

/* The id that name stands for, which the caller frees, or NULL. */
char *names_get(const char *data_dir, const char *name);

/* The caller has the image open. */
int names_set(const char *data_dir, const char *name, const char *id, struct err *err);

int names_remove(const char *data_dir, const char *name, struct err *err);

/* Appends all names, sorted. */
int names_list(const char *data_dir, struct strv *names, struct err *err);
