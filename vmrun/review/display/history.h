/* A draft's commits and the task's other branches. The text is the guest's, unescaped. */
#pragma once

#include "vmrun/review/draft/draft.h"

#define HISTORY_COMMITS_MAX 1000
#define HISTORY_BODY_MAX 4096
#define HISTORY_OBJECT_MAX (1 << 20) /* a larger commit is not read for its body */

struct history_commit {
	const char *id;
	const char *author;  /* cut at 80 columns */
	const char *subject; /* cut at 200 */
	char *body;          /* from history_read_bodies(); NULL if there is none */
};

struct history {
	struct history_commit *commits; /* the newest first, up to HISTORY_COMMITS_MAX */
	size_t len;
	uint64_t total;
	struct strv other_branches; /* and stashes, with commits that the tip lacks */
	struct strv lines;          /* git's output, which the commits point into */
};

/* Leaves out the user's commits, and the history of the commit seen unless that is NULL. */
int history_read(const struct draft *draft, const char *seen, struct history *out, struct err *err);
/* In the sandbox: gives each commit the rest of its message. A cut one ends in "...". */
int history_read_bodies(git_repository *repo, struct history *history, struct err *err);
void history_free(struct history *history);
