/* The parts of manifests and lockfiles that make an install run code, or fetch it from elsewhere.
 */
#pragma once

#include "common/base/buf.h"
#include "common/base/cursor.h"

/*
 * Each of these returns what changed for the worse, which the caller frees, or NULL. old is empty
 * for a new file. What cannot be understood has changed.
 */
char *manifests_compare_package(struct cursor old, struct cursor new);
char *manifests_compare_pyproject(struct cursor old, struct cursor new);
char *manifests_compare_hosts(struct cursor old, struct cursor new);

/* Whether `npm run NAME` would do something else now, through any script that it calls. */
bool manifests_script_differs(struct cursor old, struct cursor new, const char *name);

/* Appends the commands in a package.json that run unasked, one on each line. */
void manifests_package_commands(struct cursor text, struct buf *out);
