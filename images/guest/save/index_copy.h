/* A private copy of a repository's index, in which nothing hides a file from `git status`. */
#pragma once

#include "images/guest/save/save_repo.h"

/*
 * Writes it to path, and lists the repositories at or above its entries, each with its gitlink if
 * it has one. Returns 1 if the index was lost and the copy comes from HEAD, else 0, or -1.
 */
int shadow_index_make(const struct vault *vault, const struct repo *repo, const char *path,
		      struct tips *nested, struct err *err);

/* Makes call->index anew with no file's date, or git would read recent files whenever it wrote it.
 */
int shadow_index_forget_dates(const struct vault *vault, const struct vault_call *call,
			      struct err *err);

/* Removes such a copy, and any lock that a killed save left on it. */
void shadow_index_remove(const char *path);

/* Appends the input by which `git update-index -z --index-info` removes path. */
void shadow_index_drop(struct buf *entries, const char *path);
