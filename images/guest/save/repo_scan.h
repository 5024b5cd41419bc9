/* Finds the work in one repository: in its working trees, its refs and logs, and those inside it.
 */
#pragma once

#include "common/base/strset.h"
#include "images/guest/save/folder_search.h"
#include "images/guest/save/work_list.h"

#define VISIT_DEPTH_MAX 16 /* of repositories inside one another */

/* What the visits of one survey share. */
struct visits {
	struct vault *vault;
	const struct survey_scope *scope;
	struct survey *survey;
	struct search search; /* visits add to it what they come upon and cannot take themselves */

	struct strset seen; /* working trees and .git folders */
	struct strset safe; /* commits that are being saved, or that a remote has */
	int depth;
};

/* The task's own, which gives the survey its latest. */
int visit_clone(struct visits *visits, const char *top, struct err *err);

/* Any other working tree or bare repository, unless it has been visited. */
int visit_other(struct visits *visits, const char *dir, const char *name, struct err *err);

/* The files that the search found there. */
int visit_home(struct visits *visits, struct err *err);

void visits_free(struct visits *visits);
