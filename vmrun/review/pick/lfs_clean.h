/*
 * Does the work of git-lfs's clean filter, without running it. The base alone says which files are
 * large ones; the draft's attributes have no say.
 */
#pragma once

#include "common/wire/lfs.h"
#include "vmrun/review/draft/changes.h"
#include "vmrun/review/pick/scratch_repo.h"

struct large_file {
	git_oid content;
	git_oid pointer_blob;
};

/* Starts zeroed, but for bench. */
struct pointers {
	const struct bench *bench;
	git_repository *base_view;
	struct large_file *files;
	size_t len;
};

/* Whether git-lfs would take this for a pointer, with extensions or without. */
bool pointers_recognise(struct cursor bytes);

/* Sets *driver to the filter that the base's attributes give path, or to "". */
int pointers_find_driver(struct pointers *pointers, const char *path, const char **driver,
			 struct err *err);

/* If file, which old has become, belongs in LFS, replaces its id with that of its pointer. */
int pointers_convert(struct pointers *pointers, const struct side *old, struct side *file,
		     struct err *err);

/* Writes the content of each converted file to the file out, after its size. */
int pointers_export(const struct pointers *pointers, int out, struct err *err);

/* Outside the sandbox: puts what was exported where the checkout's git-lfs looks for it. */
int pointers_store(int exported, const struct checkout *checkout, struct err *err);

void pointers_free(struct pointers *pointers);
