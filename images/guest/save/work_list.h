/* Finds all of a task's work: in its clone, in every other repository, and in its home folder. */
#pragma once

#include <time.h>

#include "images/guest/save/save_repo.h"

#define SURVEY_REPOS_MAX 256 /* besides the clone, its worktrees and those inside them */
#define SURVEY_REPOS_FOLDER "repos"

struct survey_scope {
	const char *clone;
	const char *home;             /* optional */
	const char *const *temp_dirs; /* optional; ends in NULL */
	struct timespec start;        /* of the task */

	/*
	 * NULL, or where the root of the crashed disk that holds all these is mounted. Its
	 * repositories are then repaired first, and no program that they name is run.
	 */
	const char *crashed_root;

	bool takes_what_it_can; /* a failure costs only the file or the repository that caused it */
};

struct survey {
	struct oid head;
	struct oid latest;    /* none if there is no commit and no file */
	struct tips saved;    /* the other commits to keep, named as below saved/ but not encoded */
	struct tips pushed;   /* what the clone believes its origin to have */
	struct strv left_out; /* work that no commit holds */
	bool is_partial; /* so what earlier saves had, and this lacks, may not have been dropped */
	char *left_behind; /* a line on the new files that are no work, or NULL */
};

int survey_take(struct vault *vault, const struct survey_scope *scope, struct survey *out,
		struct err *err);

/* Appends a text that differs whenever a save would. */
void survey_print(const struct survey *survey, struct buf *out);

void survey_free(struct survey *survey);
