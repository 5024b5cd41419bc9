/*
 * Git trees in memory, for the targets that read drafts. An input is a list of files: a kind byte,
 * a path, a line's end, the content and FILE_END.
 */
#pragma once

#include "tests/fuzz/fuzz.h"
#include "vmrun/review/triggers/triggers.h"

#define FILE_END '\xff'

/* A kind has one bit for each tree that has the file, and above those two bits for its mode. */
enum tree {
	BASE,
	TIP,
	LAST_REVIEW,
	TREES
};

/* The shipped rules, with no checkout. Also starts libgit2. */
struct triggers *trees_triggers(void);

git_repository *trees_open_repository(void);

/* Leaves out files whose paths git refuses. Returns whether a push of the tree would pass. */
bool trees_write(git_repository *repo, struct cursor input, enum tree which, git_oid *out);
