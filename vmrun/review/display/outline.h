/* A draft in a few numbers, to set beside other drafts. It is read in the sandbox. */
#pragma once

#include "vmrun/review/reader/reader.h"

#define OUTLINE_HUNKS_MAX 1000000

/* Hashes, sorted. Equal things in two drafts have equal hashes. */
struct hashes {
	uint64_t *items;
	size_t len;
};

struct outline {
	struct hashes files; /* of the changed paths */
	/* Of each hunk with its context and path. A rename, a new mode or a binary counts as one.
	 */
	struct hashes hunks;
	uint64_t added; /* lines */
	uint64_t removed;
	struct finding_list findings;
};

/* checkout is NULL if it has gone. out must start zeroed, and be freed even on failure. */
int outline_make(const struct places *places, const struct draft *draft,
		 const struct checkout *checkout, struct outline *out, struct err *err);
void outline_free(struct outline *outline);

size_t hashes_count_shared(const struct hashes *a, const struct hashes *b);
