/*
 * Runs a job that reads a draft's trees and files, in a sandbox. The reader is a fork of the
 * caller, so a job takes its input from memory. All that it gives back is bytes, which the caller
 * must not trust: a guest that finds a bug in a parser chooses them.
 */
#pragma once

#include "vmrun/review/triggers/triggers.h"

#define READER_TIMEOUT_MS (30 * 60 * 1000)
#define READER_ANSWER_MAX ((size_t)1 << 30)
#define READER_FILES_MAX 2

/* What a job has inside the sandbox. */
struct reading {
	struct draft draft;        /* the caller's, with its clone open */
	git_odb *checkout_objects; /* if asked for */
	int files[READER_FILES_MAX];
	struct triggers *triggers;

	struct buf answer;
};

struct reader {
	const struct places *places;
	const struct draft *draft;
	const struct checkout *checkout; /* NULL if it has gone */
	bool needs_checkout_objects;

	/* Open files for the job to write what is too large for an answer. */
	int files[READER_FILES_MAX];
	size_t file_count;

	int (*job)(struct reading *reading, void *context, struct err *err);
	void *context;
};

/* Appends the job's answer, or fails with the job's error. */
int reader_run(const struct reader *reader, struct buf *answer, struct err *err);

/* For a job: triggers_find(), which here has to ask the caller about the user's untracked files. */
int reading_scan(const struct reading *reading, const struct draft *draft,
		 const struct change_list *changes, struct finding_list *out, struct err *err);
