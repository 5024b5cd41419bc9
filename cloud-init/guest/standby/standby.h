/* What a guest does that is booted before its task is known. */
#pragma once

#include "common/base/err.h"

/* Finishes the boot's slow work, and runs git, so that its pages are in memory for the launch. */
int standby_rehearse(struct err *err);

/* Gives the kernel's generator a new key, into which seed is mixed, and notes that in its log. */
int standby_reseed(const char *seed, struct err *err);
