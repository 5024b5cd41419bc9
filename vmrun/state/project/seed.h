/*
 * Seeding gives a task its refs and objects in the project, before its guest clones. Purging
 * removes them.
 */
#pragma once

#include "bridge/hide/policy.h"
#include "common/wire/msg.h"
#include "vmrun/state/project/offered_refs.h"
#include "vmrun/state/project/project.h"

#define SUBMODULES_MAX 1024
#define SUBMODULE_PATH_KEYS "^submodule\\..*\\.path$" /* in .gitmodules */

/* What becomes of the checkout's uncommitted changes. */
enum seed_changes {
	SEED_IGNORE_CHANGES,
	SEED_MENTION_CHANGES, /* leave them out, and say so in a note */
	SEED_TAKE_CHANGES,    /* for this, base must be the checkout's HEAD */
};

struct seed {
	const struct project *project;
	const struct checkout *checkout;
	const char *task;
	const char *base; /* NULL in a repository with no commit */
	enum seed_changes changes;
	struct hide_policy hiding; /* says which changes and refs to leave out; owned */
	const char *from;          /* for --from: a task whose base is base; or NULL */

	/* For a start that was settled earlier, so that neither a save nor an edit can move it. */
	const char *twin;   /* a task that was seeded just so, and has the changes; or NULL */
	const char *pinned; /* the commit, in place of from's latest or the changes; or NULL */

	/* For a checkout that is a copy: what --dirty or --from came to on the sender's machine. */
	const char *start;  /* a commit in the checkout, or NULL */
	bool start_is_work; /* by --from */

	/* Results. */
	struct msg request;          /* gains what the guest must be told */
	struct strv notes;           /* lines for the user, on what was left out */
	struct offered_refs offered; /* for seed_offer() */
};

/*
 * Copies base, with its history, submodules and LFS content, into the base store. Then creates the
 * task's base, object folder, starting commit and refs, and fills in a GUEST_CLONE request.
 */
int seed_task(struct seed *seed, struct err *err);

/*
 * Has the task's origin show the user's refs from now on. Call it once the guest has its clone,
 * whose fetch thousands of them would slow.
 */
int seed_offer(const struct seed *seed, struct err *err);

/*
 * As seed_task() for the build of the project's layer, whose task is TASK_BASE_OF_LAYER. It gets
 * what base reaches and nothing else of the user's, and has no refs. The caller of either function
 * holds PROJECT_LAYER_LOCK.
 */
int seed_layer(struct seed *seed, struct err *err);
int seed_forget_layer(const struct project *project, struct err *err);

/* Makes base the new base of a task that was seeded, and fills in a GUEST_SEND. */
int seed_send(struct seed *seed, struct err *err);

void seed_free(struct seed *seed);

/* Sets *base, which the caller frees, to the task's present base, or to NULL if it has none. */
int seed_read_base(const struct project *project, const char *task, char **base, struct err *err);

/* The same for the commit that it started at. */
int seed_read_start(const struct project *project, const char *task, char **start, struct err *err);

/* Removes all of the task's refs and objects. Safe to repeat, and before or amid seed_task(). */
int seed_purge(const struct project *project, const char *task, struct err *err);
