/*
 * Does the work of git-lfs's clean filter, without running it: replaces large files with pointers.
 * Only the base's attributes say which files belong in LFS; the draft's are ignored.
 */
#pragma once

#include "common/wire/lfs.h"
#include "vmrun/review/draft/changes.h"
#include "vmrun/review/pick/scratch_repo.h"

struct large_file {
	git_oid content;
	git_oid pointer_blob;
};

/* Starts zeroed, except for scratch. */
struct lfs_clean {
	const struct scratch_repo *scratch;
	git_repository *base_view;
	struct large_file *files;
	size_t len;
};

/* Whether git-lfs would take this for a pointer, with extensions or without. */
bool lfs_clean_is_pointer(struct cursor bytes);
bool lfs_clean_names_pointer(const struct lfs_clean *lfs, const git_oid *id);

/* Sets *driver to the filter that the base's attributes give path, or to "". */
int lfs_clean_find_driver(struct lfs_clean *lfs, const char *path, const char **driver,
			  struct err *err);

/* If file belongs in LFS, replaces its id with its pointer's. old is its version in the base. */
int lfs_clean_convert(struct lfs_clean *lfs, const struct side *old, struct side *file,
		      struct err *err);

/* Writes each converted file to out, as its size and then its content. */
int lfs_clean_export(const struct lfs_clean *lfs, int out, struct err *err);

/* Outside the sandbox: puts what was exported where the checkout's git-lfs looks for it. */
int lfs_clean_store(int exported, const struct checkout *checkout, struct err *err);

void lfs_clean_free(struct lfs_clean *lfs);
