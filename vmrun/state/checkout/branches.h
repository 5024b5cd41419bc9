/* Lists the user's branches, remote branches and tags, less those that `vmrun fetch` made. */
#pragma once

#include "common/wire/git.h"
#include "vmrun/state/checkout/git.h"

#define BRANCHES_LIST_TIMEOUT_MS 10000
#define BRANCHES_LIST_BYTES_MAX (64 << 20)

#define LOCAL_BRANCHES "refs/heads/"
#define ORIGIN_BRANCHES "refs/remotes/origin/"
#define TAGS "refs/tags/"

/* How likely a task is to need a ref, from most to least. */
enum branch_rank {
	RANK_MAIN, /* the default branch, main and master, and the current branch and its upstream
		    */
	RANK_LOCAL,
	RANK_OTHER,
};

/* The strings point into the list's text. */
struct branch {
	const char *name; /* in full */
	const char *id;
	const char *commit;   /* differs from id for an annotated tag */
	const char *upstream; /* in full, or "" */
	enum branch_rank rank;
};

struct branches {
	struct branch *items; /* by rank, then the newest first */
	size_t len;
	const char *origin_head; /* the ref that origin/HEAD stands for, or NULL */
	struct buf text;
};

/* Passes over broken refs, and tags of anything but a commit. */
int branches_list(const struct git *git, struct branches *out, struct err *err);

void branches_free(struct branches *branches);
