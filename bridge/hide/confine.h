/*
 * The sandboxes of vmrun-ignores and of the gits that it starts. Git's settings can name any file,
 * and the user's git can be anywhere, so vmrun-ignores may read and run all that the user can. It
 * can write only to its folder of packs, and connect nowhere. Each git gets a tighter sandbox.
 */
#pragma once

#include "common/sandbox/sandbox.h"

/* No mount namespace: a private root would have to hold everything anyway. */
#define IGNORES_PROTECTIONS (PROTECT_LANDLOCK | PROTECT_SECCOMP)

/* Applies each part of the sandbox that is both asked for and among those above. */
int confine_ignores(const char *packs, unsigned protections, struct err *err);

/* For a git that reads settings or refs: it can write nothing. */
int confine_reader(struct err *err);

/* For a git that packs: it can read only itself and the objects, and write only to dir. */
int confine_packer(const struct installed *git, const char *objects, const char *dir,
		   struct err *err);
