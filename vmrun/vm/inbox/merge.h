/*
 * Keeps the number of a task's packs down. A sandboxed git writes the merged pack, which is on disk
 * before those that it replaces are unlinked. So a kill loses nothing, a reader that misses a pack
 * finds its objects by looking again, and links from other tasks keep their content.
 */
#pragma once

#include "vmrun/vm/inbox/service.h"

#define MERGE_ABOVE_PACKS 32
#define MERGE_DEBRIS_AGE_S 3600 /* then a pack that has no index is taken for a kill's leavings */

/* Does nothing if there are few packs, or another merge is under way. */
int merge_packs(const struct client *client, const char *scratch_dir, struct err *err);
