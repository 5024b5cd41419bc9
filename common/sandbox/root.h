/* Builds a sandbox's root file system. */
#pragma once

#include "common/sandbox/contents.h"

/* Replaces the root with one that holds only contents. Needs a mount namespace of its own. */
int root_build(const struct contents *contents, struct err *err);
