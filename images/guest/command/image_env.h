/* The image's variables, which the host sends first and every later command gets. */
#pragma once

#include "common/base/err.h"
#include "common/base/strv.h"

/* Stores env in dir, except the variables that say who the user is. */
int image_env_store(const char *dir, const char *etc_dir, const struct strv *env, struct err *err);

/* Appends the stored variables, if there are any. */
void image_env_load(const char *dir, struct strv *env);
