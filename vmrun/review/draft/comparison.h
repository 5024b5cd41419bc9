/* All that can be shown of one change: what is on each side, and the lines in which they differ. */
#pragma once

#include "common/base/buf.h"
#include "vmrun/review/draft/hunks.h"

struct comparison {
	struct content old;
	struct content new;
	struct hunk_list hunks;
	struct buf old_submodule; /* the "Subproject commit" line, if the side is a submodule */
	struct buf new_submodule;
};

/* out must start zeroed. It stays so if only the name or the mode has changed. */
int comparison_make(git_repository *repo, const struct change *change, struct comparison *out,
		    struct err *err);
/* Fills in only the sizes, as if both sides were too large to show. */
int comparison_measure(git_repository *repo, const struct change *change, struct comparison *out,
		       struct err *err);
void comparison_free(struct comparison *comparison);
