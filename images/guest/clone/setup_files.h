/*
 * The files that a project's setup made, changed or deleted in a working tree, less the ignored
 * ones. They show in `git status`, but each is the task's work only once the task has touched it.
 *
 * The list is a file in .git. An entry is a stamp, a space, a path and a NUL. The stamp is the
 * file's ctime, which no program can set. A path that ends in a slash is a repository inside.
 */
#pragma once

#include "common/base/err.h"
#include "common/base/strset.h"
#include "common/base/strv.h"

#define SETUP_FILES_NAME "vmrun-setup-files"

/* A zeroed struct is an empty list. */
struct setup_files {
	struct strv entries;
	struct strset lookup; /* each entry, and each path with the space before it */
};

/* Stores the list of the repository whose working tree is top, with the paths as they are now. */
int setup_files_write(const char *top, const struct strv *paths, struct err *err);

/* Takes paths off the stored list. */
int setup_files_forget(const char *top, const struct strset *paths, struct err *err);

/* A list that cannot be read is empty, so that in doubt everything is work. */
void setup_files_read(const char *top, struct setup_files *out);

/* Whether path is on the list, and still as setup left it. */
bool setup_files_is_untouched(const struct setup_files *files, const char *top, const char *path);

void setup_files_free(struct setup_files *files);
