/*
 * The sandbox of vmrun-ignores. Git's settings can name any file, and the user's git can be
 * anywhere, so it may read and run all that the user can. It can write only to its folder of packs,
 * and connect nowhere. Each git that it starts gives up more.
 */
#pragma once

#include "common/sandbox/sandbox.h"

/* A root of its own would have to hold everything. */
#define IGNORES_WALLS (WALL_LANDLOCK | WALL_SECCOMP)

/* Raises those of the walls that are among IGNORES_WALLS. */
int confine_ignores(const char *packs, unsigned walls, struct err *err);

/* For a git that reads settings or refs: it can write nothing. */
int confine_reader(struct err *err);

/* For a git that packs: it can read only itself and the objects, and write only to dir. */
int confine_packer(const struct installed *git, const char *objects, const char *dir,
		   struct err *err);
