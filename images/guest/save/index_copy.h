/* A private copy of a repository's index, at git->index, which a save is free to change. */
#pragma once

#include "images/guest/save/save_repo.h"

/*
 * Copies the index, less the marks that hide a changed file from `git status`. Lists in nested the
 * repositories among its folders, each with its gitlink if it has one. Returns 0; 1 if the index
 * was unreadable, so that the copy is made from HEAD; or -1.
 */
int index_copy_make(const struct save_git *git, struct ref_list *nested, struct err *err);

/* Gives input, if there is any, to `git update-index -z`. option is --index-info or --stdin. */
int index_copy_update(const struct save_git *git, const char *option, const struct buf *input,
		      struct err *err);

int index_copy_write_tree(const struct save_git *git, struct oid *out, struct err *err);

/* Drops the files' dates. Git filters recently changed files again whenever it writes an index. */
int index_copy_forget_dates(const struct save_git *git, struct err *err);

/* Removes the copy, and any lock that a killed save left on it. */
void index_copy_remove(const char *path);

/* Appends the input by which --index-info removes path. */
void index_info_remove(struct buf *input, const char *path);
