/*
 * Merges a task's packs when there are many. A sandboxed git writes the merged pack, which is on
 * disk before the old packs are unlinked. So a kill loses nothing, a reader that misses a pack
 * finds its objects by looking again, and other tasks' hard links keep their content.
 */
#pragma once

#include "vmrun/vm/inbox/service.h"

#define MERGE_ABOVE_PACKS 32
#define MERGE_DEBRIS_AGE_S 3600 /* an older pack with no index was left by a kill */

/* Does nothing if there are few packs, or another merge is under way. */
int merge_packs(const struct client *client, const char *scratch_dir, struct err *err);
