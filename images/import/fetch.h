/* Has skopeo fetch a container image, with the user's own logins, mirrors and policy. */
#pragma once

#include "common/base/err.h"

/*
 * Writes an OCI archive at path, which is a file directly in dir. Returns the reference with the
 * digest that was fetched, which the caller frees, or NULL.
 */
char *fetch_archive(const char *ref, const char *dir, const char *path, struct err *err);
