/*
 * Files that the user's git would pass through a filter, such as git-crypt, on their way into a
 * commit. A pick runs no filter, and would commit them as plain text.
 */
#pragma once

#include "vmrun/review/pick/lfs_clean.h"

/* Appends the names of the checkout's clean filters. With none, the checks below are needless. */
int clean_filters_list(const struct checkout *checkout, struct strv *drivers, struct err *err);

/*
 * In the sandbox: appends each path that gets new content between the two trees, ended by a NUL.
 * Fails if the base's attributes give such a path one of drivers.
 */
int clean_filters_check_base(struct lfs_clean *lfs, const struct strv *drivers, const git_oid *from,
			     const git_oid *to, struct buf *paths, struct err *err);

/* Outside the sandbox: fails if the checkout's attributes give one of the paths one of drivers. */
int clean_filters_check_checkout(const struct checkout *checkout, const struct strv *drivers,
				 struct cursor paths, struct err *err);
