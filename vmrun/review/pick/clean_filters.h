/*
 * Files that the user's git would pass through a filter, such as git-crypt, on their way into a
 * commit. A pick runs no filter, and would commit them as plain text.
 */
#pragma once

#include "vmrun/review/pick/lfs_clean.h"

/* Appends the filters of that kind which the checkout defines. With none, nothing below is needed.
 */
int filtered_list_drivers(const struct checkout *checkout, struct strv *drivers, struct err *err);

/*
 * In the sandbox: appends each path that gets new content from one tree to the other, ended by a
 * NUL. Fails if the base's attributes give it one of drivers.
 */
int filtered_list_written(struct pointers *pointers, const struct strv *drivers,
			  const git_oid *from, const git_oid *to, struct buf *paths,
			  struct err *err);

/* Outside it: fails if the checkout's attributes give one of those paths one of drivers. */
int filtered_refuse(const struct checkout *checkout, const struct strv *drivers,
		    struct cursor paths, struct err *err);
