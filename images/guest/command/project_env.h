/* The variables of a project's Nix shell or .envrc, which the build of its layer left on the disk.
 */
#pragma once

#include "common/base/strv.h"

/*
 * Appends the changes in the file at path, if it is there: NAME=VALUE or NAME, each ended by a NUL.
 * The folders of env's PATH stay at the end of the new one, so that the image's programs are found.
 */
void project_env_load(const char *path, struct strv *env);
