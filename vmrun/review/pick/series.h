/* The commits that a pick's choices come to, worked out in the sandbox. Nothing is written yet. */
#pragma once

#include "vmrun/review/pick/pick.h"
#include "vmrun/review/pick/trailers.h"

/* What a submodule's entry becomes in the commit of each number. A zero id leaves it as it is. */
struct pointer {
	const char *path;
	git_oid commits[PICK_COMMITS_MAX + 1];
};

struct target {
	const struct checkout *checkout;
	const char *branch;
	const char *onto; /* a revision of the checkout's; NULL for the draft's base */
	struct trailers trailers;

	/* Only for one of several repositories: see parts.h. */
	bool is_part; /* so it may have nothing to commit */
	struct pointer *pointers;
	size_t pointer_count;
};

struct series {
	char parent[OID_HEX_LEN + 1]; /* of the first commit; empty if it has none */

	/* The parent's tree, then each commit's. An unused number repeats the tree before it. */
	git_oid trees[PICK_COMMITS_MAX + 1];
	git_oid taken; /* see taken.h */

	/*
	 * Flags that the commits get, that their items did not have, and that were not accepted.
	 * With onto, a change may land in a file that was renamed, or that a hook now calls.
	 */
	struct finding_list new_flags;

	/* If the caller opens these files, they get the objects that the checkout lacks. */
	int pack;        /* see scratch_repo_pack() */
	int large_files; /* see lfs_clean.h */
	int taken_pack;  /* and this one what the bare clone lacks of taken */
};

/* clang-format off */
#define SERIES_INIT { .pack = -1, .large_files = -1, .taken_pack = -1 }
/* clang-format on */

/* Fails if the choices cannot be carried out, and names the conflicts. */
int series_plan(const struct pick *pick, const struct target *target, struct series *series,
		struct err *err);
void series_free(struct series *series);

bool series_is_empty(const struct series *series, int commit);
