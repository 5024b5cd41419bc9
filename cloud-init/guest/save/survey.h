/* Finds all the work in the clone, its worktrees and the repositories inside them. */
#pragma once

#include "cloud-init/guest/save/vault.h"

#define SURVEY_DEPTH_MAX 16 /* of repositories inside one another */

struct survey {
	struct oid head;
	struct oid latest;    /* none if there is no commit and no file */
	struct tips saved;    /* the other commits to keep, named as below saved/ but not encoded */
	struct tips pushed;   /* what the clone believes its origin to have */
	struct strv left_out; /* work that no commit holds */
};

/*
 * crashed_root is NULL, or where the root of the crashed disk that holds the clone is mounted. Its
 * repositories are then repaired first, and no program that they name is run.
 */
int survey_take(struct vault *vault, const char *clone, const char *crashed_root,
		struct survey *out, struct err *err);

/* Appends a text that differs whenever a save would. */
void survey_print(const struct survey *survey, struct buf *out);

void survey_free(struct survey *survey);
