/* The extra requests of a standby VM, which is booted before its task is known. */
#pragma once

#include "common/base/err.h"

/* Finishes the boot's slow work, then clones and saves a tiny repository to warm the caches. */
int standby_warm_up(struct err *err);

/* Gives the kernel's generator a new key, into which seed is mixed, and notes that in its log. */
int standby_reseed(const char *seed, struct err *err);
