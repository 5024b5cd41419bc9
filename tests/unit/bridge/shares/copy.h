/* Copies a share as a guest would, so that real git can read the copy. */
#pragma once

#include "tests/unit/bridge/shares/client.h"

/* Runs a script that must succeed. */
void sh(const char *script);

/* client_enter(), for a share whose git folders can be made up. Their packs go to "packs". */
int copy_enter(void **state);

/* Replaces the folder "copy" with all that the guest can read of SHARE. */
void copy_take(void);
