/* libgit2, for our own repositories only: its start-up, its errors and its handles. */
#pragma once

#include <git2.h>

#include "common/base/cleanup.h"
#include "vmrun/state/project/project.h"

DEFINE_AUTO(git_blob, git_blob_free)
DEFINE_AUTO(git_commit, git_commit_free)
DEFINE_AUTO(git_odb, git_odb_free)
DEFINE_AUTO(git_odb_object, git_odb_object_free)
DEFINE_AUTO(git_reference, git_reference_free)
DEFINE_AUTO(git_reference_iterator, git_reference_iterator_free)
DEFINE_AUTO(git_repository, git_repository_free)
DEFINE_AUTO(git_transaction, git_transaction_free)
DEFINE_AUTO(git_tree, git_tree_free)
DEFINE_AUTO(git_tree_entry, git_tree_entry_free)
DEFINE_AUTO(git_treebuilder, git_treebuilder_free)

/* Why libgit2's last call failed. */
const char *libgit_reason(void);

/* Sets the text, followed by ": " and libgit2's reason. Yields -1. */
#define err_git(err, ...) (err_format(err, 0, "%s", libgit_reason()), err_wrap(err, __VA_ARGS__))

/*
 * Starts libgit2 unless that was done: writes are synced, and the user's and the system's settings
 * are ignored. It reads system files, so call it before a sandbox closes.
 */
int libgit_init(struct err *err);

/* The functions below call libgit_init() themselves. */
int libgit_open(const char *git_dir, git_repository **out, struct err *err);
int libgit_open_clone(const struct project *project, git_repository **out, struct err *err);
int libgit_open_objects(const char *git_dir, git_odb **out, struct err *err);
