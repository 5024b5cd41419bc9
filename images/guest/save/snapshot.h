/* Does `git add -A; git write-tree` for one working tree, in a copy of its index. */
#pragma once

#include "images/guest/clone/setup_files.h"
#include "images/guest/save/save_repo.h"

#define SNAPSHOT_FAILURES_MAX 200 /* failed tries to add files, before the rest are given up */

struct snapshot {
	/* Set by snapshot_scan() */
	struct oid head;        /* empty if HEAD is unborn */
	struct ref_list nested; /* the paths of repositories inside, each with its gitlink if any */
	struct strv ignored;    /* files, and whole folders */
	struct strv left_out;   /* a line on each file that cannot be saved, with the reason */
	bool changed;           /* something may differ from HEAD */

	/* Set by snapshot_write(), if changed */
	struct oid tree;
	struct oid staged_tree; /* only if the index has content that HEAD and the files lack */

	/* Private */
	struct save_git git;
	char *index;
	struct setup_files setup;
	bool has_staged;
	bool keeps_absent;   /* a missing file may be outside a sparse checkout, and not deleted */
	struct buf unmerged; /* these two are input for `git update-index --index-info` */
	struct buf entries;
	struct strv modified;
	struct strv untracked;
	int failures_left;
};

/* Snapshots that exist at the same time need different depths. Frees what *snapshot held. */
void snapshot_init(struct snapshot *snapshot, const struct save_repo *save_repo,
		   const struct repo *repo, int depth);

/* Finds what differs from HEAD. */
int snapshot_scan(struct snapshot *snapshot, struct err *err);
/* In place of a scan: the tree is to hold exactly these files. */
void snapshot_set_files(struct snapshot *snapshot, const struct strv *paths);

/* Two ways to put one of snapshot->nested in the tree. With neither, it is as the index has it. */
void snapshot_set_gitlink(struct snapshot *snapshot, const char *path, const char *commit);
int snapshot_add_nested_files(struct snapshot *snapshot, const char *path,
			      const struct snapshot *nested, struct err *err);

/* With best_effort, a file that git cannot add is left out, rather than an error. */
int snapshot_write(struct snapshot *snapshot, bool best_effort, struct err *err);

/* A commit of tree on top of HEAD, with HEAD's date; or HEAD itself, if tree is no change. */
int snapshot_commit(const struct snapshot *snapshot, const struct oid *tree, const char *message,
		    struct oid *out, struct err *err);

void snapshot_free(struct snapshot *snapshot);
