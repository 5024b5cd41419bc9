/*
 * A draft: one commit of a task's, against its base, a commit that came from the user's checkout.
 * It is read from the bare clone's objects alone, and all of it is the guest's.
 */
#pragma once

#include "vmrun/state/project/libgit.h"
#include "vmrun/state/project/refs.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task_checkout.h"

/* How long the running tasks of one draft get to save, before their last saves are used. */
#define DRAFT_SAVE_WAIT_MS 10000

/* How a draft's tip stands to its base. */
enum ancestry {
	ANCESTRY_DESCENDS,
	ANCESTRY_REWRITTEN, /* it has amended or dropped the base */
	ANCESTRY_UNRELATED, /* it shares no history with the checkout, so the base is the task's */
};

struct draft {
	struct task task;
	char *branch;          /* within the task */
	git_repository *clone; /* open only in the sandbox: see reader.h */
	struct strv ahead; /* the tasks up its --from chain that have gained work that it lacks */
	bool is_saving;    /* a save was not done in time, so the task may have newer work */

	char tip[OID_HEX_LEN + 1];
	char base[OID_HEX_LEN + 1]; /* empty if the project had no commit */
	enum ancestry ancestry;
	git_oid tip_tree;
	git_oid base_tree; /* zero if there is no base */
};

/*
 * Opens TASK or TASK/B at the branch's tip. A running task is first asked to save, and work that is
 * only on a dead VM's disk is warned of.
 */
int draft_open(const struct places *places, const char *name, struct draft *out, struct err *err);

/* Moves the draft to another commit of the task's, and finds that one's base. */
int draft_pin(struct draft *draft, const char *commit, struct err *err);
/* The same with a base that was found earlier, or with none if that is empty. Leaves ancestry. */
int draft_pin_on(struct draft *draft, const char *commit, const char *base, struct err *err);

/* Sets *tree to that of any commit in the bare clone. */
int draft_read_tree(const struct draft *draft, const char *commit, git_oid *tree, struct err *err);

/* Appends prefix and the id of each commit that came from the user's checkout. */
int draft_list_given(const struct draft *draft, const char *prefix, struct strv *revs,
		     struct err *err);

void draft_free(struct draft *draft);
