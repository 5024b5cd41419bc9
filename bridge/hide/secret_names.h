/* The names under which credentials are commonly kept. Judges by name alone, and does no I/O. */
#pragma once

#include <stdbool.h>

/* Whether a relative path is, or lies under, something of such a name. Case is ignored. */
bool hide_is_secret_path(const char *path);
