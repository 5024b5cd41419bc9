/* Walks two git trees side by side. A visitor sees the entries that differ, and sets the limits. */
#pragma once

#include "common/base/buf.h"
#include "vmrun/state/project/libgit.h"

struct tree_entry {
	const char *name;
	uint32_t mode; /* a GIT_FILEMODE_ value */
	git_oid id;
};

struct tree_walk {
	git_repository *repo;
	/*
	 * old or new is zeroed if that tree lacks the name. A file and a folder of one name are two
	 * visits. To enter a folder, call tree_walk() again. Returning -1 ends the current folder.
	 */
	int (*visit)(struct tree_walk *walk, const struct tree_entry *old,
		     const struct tree_entry *new, struct err *err);
	void *context;
	struct buf path; /* of the entry being visited; the caller frees it */
};

/* Visits one folder's entries in git's order. A zero id stands for the empty tree. */
int tree_walk(struct tree_walk *walk, git_oid old_tree, git_oid new_tree, struct err *err);
