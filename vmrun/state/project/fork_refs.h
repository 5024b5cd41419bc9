/* What a fork gets in the project: the refs, objects and base that its copy of the clone expects.
 */
#pragma once

#include "vmrun/state/project/refs.h"

/* The original's refs, each list named from the task's own folder of refs. */
struct fork_refs {
	struct ref_list branches;
	struct ref_list internal;
};

/* Call it while the original's disk cannot change. */
int fork_refs_read(const struct project *project, const char *original, struct fork_refs *out,
		   struct err *err);

/* Gives task the refs, and hard links to the original's packs. seed_purge() undoes any part. */
int fork_refs_write(const struct project *project, const char *task, const char *original,
		    const struct fork_refs *refs, struct err *err);

void fork_refs_free(struct fork_refs *refs);
