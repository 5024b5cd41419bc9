/*
 * The sandbox of vmrun-ignores. Git's settings can name any file, and the user's git can be
 * anywhere, so it may read and run all that the user can. It can write nothing and connect nowhere.
 */
#pragma once

#include "bridge/sandbox/sandbox.h"

/* A root of its own would have to hold everything. */
#define IGNORES_WALLS (WALL_LANDLOCK | WALL_SECCOMP)

/* Raises those of the walls that are among IGNORES_WALLS. */
int confine_ignores(unsigned walls, struct err *err);
