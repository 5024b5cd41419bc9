/* Turns one working tree into a git tree, by way of a copy of its index. */
#pragma once

#include "images/guest/save/save_repo.h"

#define SNAPSHOT_FAILURES_MAX 200

struct snapshot {
	/* Set by snapshot_scan() */
	struct oid head;      /* none if it is unborn */
	struct tips nested;   /* repositories inside it, each with its gitlink if it has one */
	struct strv ignored;  /* files, and whole folders */
	struct strv left_out; /* what git cannot read or store, or the host would not take */
	bool changed;         /* something may differ from HEAD */

	/* Set by snapshot_write(), if changed */
	struct oid tree;
	struct oid staged_tree; /* only if the index has content that is nowhere else */

	const struct vault *vault;
	struct vault_call call;
	char *index;
	bool has_staged;
	bool keeps_absent;   /* absent files may only be outside a sparse checkout */
	struct buf unmerged; /* these two are input for update-index --index-info */
	struct buf entries;
	struct strv modified;
	struct strv untracked;
	int failures_left; /* of git to add files, before the rest are given up */
};

/* Finds what differs from HEAD. Snapshots that exist at one time each need their own depth. */
int snapshot_scan(struct snapshot *snapshot, const struct vault *vault, const struct repo *repo,
		  int depth, struct err *err);

/* In place of that: takes these files, and no others, as untracked ones beside no HEAD. */
void snapshot_list(struct snapshot *snapshot, const struct vault *vault, const struct repo *repo,
		   const struct strv *paths);

/* Each of snapshot->nested is left out, or stays as the index has it, unless one of these says. */
void snapshot_link(struct snapshot *snapshot, const char *path, const char *commit);
int snapshot_graft(struct snapshot *snapshot, const char *path, const struct snapshot *nested,
		   struct err *err);

/* If it takes what it can, a file that git fails to add is only left out. */
int snapshot_write(struct snapshot *snapshot, bool takes_what_it_can, struct err *err);

/* HEAD, plus a commit of tree if that differs. Its id depends on nothing but the arguments. */
int snapshot_commit(const struct snapshot *snapshot, const struct oid *tree, const char *message,
		    struct oid *out, struct err *err);

void snapshot_free(struct snapshot *snapshot);
