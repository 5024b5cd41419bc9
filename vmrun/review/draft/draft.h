/*
 * A draft: one of a task's commits (the tip), compared with a commit from the user's checkout (the
 * base). It is read from the bare clone's objects alone. The guest chose all of its content.
 */
#pragma once

#include "vmrun/review/draft/submodules.h"
#include "vmrun/state/project/libgit.h"
#include "vmrun/state/project/refs.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task_checkout.h"

/* How long running tasks get to save, in all, before their last saves are used. */
#define DRAFT_SAVE_WAIT_MS 10000

/* How a draft's tip stands to its base. */
enum ancestry {
	ANCESTRY_DESCENDS,
	ANCESTRY_REWRITTEN, /* it has amended or dropped the base */
	ANCESTRY_UNRELATED, /* it shares no history with the checkout, so the base is the task's */
	ANCESTRY_INNER, /* it is a submodule's commit, as is any base, or a nested repository's */
};

struct draft {
	struct task task;
	char *branch;          /* the B of TASK/B */
	git_repository *clone; /* open only in the sandbox: see reader.h */
	struct strv ahead;     /* tasks up the --from chain with newer work that the draft lacks */
	bool is_saving;        /* a save was not done in time, so the task may have newer work */

	char tip[OID_HEX_LEN + 1];
	char base[OID_HEX_LEN + 1]; /* empty if the project had no commit */
	enum ancestry ancestry;
	git_oid tip_tree;
	git_oid base_tree;                /* zero if there is no base */
	struct submodule_list submodules; /* in the sandbox, they are open in the two trees */
};

/*
 * Opens TASK or TASK/B at the branch's tip. A running task is first asked to save, and work that is
 * only on a dead VM's disk is warned of.
 */
int draft_open(const struct places *places, const char *name, struct draft *out, struct err *err);

/* Moves the draft to another commit of the task's, and finds the base of that commit. */
int draft_set_tip(struct draft *draft, const char *commit, struct err *err);
/* Moves the draft to a commit whose base is known; "" means none. Leaves ancestry as it is. */
int draft_set_tip_and_base(struct draft *draft, const char *commit, const char *base,
			   struct err *err);

/* Appends the id of each commit that came from the user's checkout, with prefix in front. */
int draft_list_given(const struct draft *draft, const char *prefix, struct strv *revs,
		     struct err *err);

/*
 * Reads the task that child names as its origin, if name is not NULL. Returns 1, 0 if that task has
 * gone, or -1. A newer task may have taken a purged task's name, and does not count.
 */
int draft_read_parent(const struct places *places, const struct task *child, const char *name,
		      struct task *out, struct err *err);

void draft_free(struct draft *draft);
