/* A private copy of a repository's index, in which nothing hides a file from `git status`. */
#pragma once

#include "cloud-init/guest/save/vault.h"

/*
 * Writes it to path, and lists the repositories at or above its entries, each with its gitlink if
 * it has one. Returns 1 if the index was lost and the copy comes from HEAD, else 0, or -1.
 */
int shadow_index_make(const struct vault *vault, const struct repo *repo, const char *path,
		      struct tips *nested, struct err *err);

/* Appends the input by which `git update-index -z --index-info` removes path. */
void shadow_index_drop(struct buf *entries, const char *path);
