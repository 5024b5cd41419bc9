/* Recognises the folders that tools fill for themselves. They hold no work, and are not saved. */
#pragma once

#include <stdbool.h>

/* By the last parts of its path. */
bool caches_match_folder(const char *path);

/* By its name, for what builds and test runners leave at the top of a temporary folder. */
bool caches_match_temporary(const char *name);

/* Whether a file of this name says that the folder which holds it is a cache. */
bool caches_match_marker(const char *name);

/* A Python environment may share its folder with the agent's own files. */
#define VENV_MARKER "pyvenv.cfg"
bool caches_match_venv_part(const char *name);
