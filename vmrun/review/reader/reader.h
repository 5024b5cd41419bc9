/*
 * Runs a job that reads a draft's trees and files, in a sandboxed process called the reader. The
 * reader is a fork of the caller, so a job takes its input from memory. It gives back only bytes,
 * the answer, which the caller must not trust: a guest that finds a bug in a parser chooses them.
 */
#pragma once

#include "vmrun/review/reader/flags.h"

#define READER_TIMEOUT_MS (30 * 60 * 1000)
#define READER_ANSWER_MAX ((size_t)1 << 30)
#define READER_FILES_MAX 3

/* What a job has inside the sandbox. */
struct reading {
	struct draft draft;        /* a copy of the caller's, with its clone and submodules open */
	git_odb *checkout_objects; /* only with needs_checkout_objects */
	git_odb *taken_objects;    /* likewise */
	int files[READER_FILES_MAX];
	struct flag_finders finders;

	struct buf answer;
};

struct reader {
	const struct places *places;
	const struct draft *draft;
	const struct checkout *checkout; /* NULL if it has gone */
	bool needs_checkout_objects;
	const struct strv *inner_git_dirs; /* submodules whose objects it needs too, or NULL */
	const struct strv *taken_dirs;     /* object folders of earlier picks, or NULL */

	/* Open files for the job to write what is too large for an answer. */
	int files[READER_FILES_MAX];
	size_t file_count;

	int (*job)(struct reading *reading, void *context, struct err *err);
	void *context;
};

/* Appends the job's answer, or fails with the job's error. */
int reader_run(const struct reader *reader, struct buf *answer, struct err *err);

/*
 * triggers_find() for a job. The sandbox cannot see the user's untracked files, so it asks the
 * caller.
 */
int reading_find_flags(const struct reading *reading, const struct draft *draft,
		       const struct change_list *changes, struct finding_list *out,
		       struct err *err);
