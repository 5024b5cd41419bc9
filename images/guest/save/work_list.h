/* Lists a task's work, as commits: from its clone, every other repository, and its home folder. */
#pragma once

#include <time.h>

#include "images/guest/save/save_repo.h"

#define WORK_REPOS_MAX 256 /* besides the clone, its worktrees and the repositories inside them */
#define WORK_REPOS_FOLDER "repos" /* below saved/, for their branches */

/* Where to look. */
struct work_scope {
	const char *clone;
	const char *home;             /* optional */
	const char *const *temp_dirs; /* optional; ends in NULL */
	struct timespec start;        /* of the task: older files and commits are not work */

	/*
	 * In a rescue, where the crashed disk is mounted; otherwise NULL. Its repositories are
	 * repaired first, and no program that their settings name is run.
	 */
	const char *crashed_root;

	bool best_effort; /* a failure costs only the file or the repository that caused it */
};

struct work_list {
	struct oid head;   /* of the clone */
	struct oid latest; /* head, plus a commit of what is uncommitted; empty if neither exists */
	struct ref_list saved; /* the other commits, named as below saved/ but not yet encoded */
	struct ref_list origin_refs; /* the clone's remote branches, moved by the agent's pushes */
	struct strv left_out;        /* a line on each piece of work that no commit holds */
	bool is_partial;   /* some repository was unreadable, so earlier saves must all be kept */
	char *left_behind; /* a line on the new files that are not work, or NULL */
};

int work_list_find(struct save_repo *save_repo, const struct work_scope *scope,
		   struct work_list *out, struct err *err);

void work_list_free(struct work_list *work);
