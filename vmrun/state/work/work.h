/*
 * A task's work, and where else each part of it is. All code that deletes a task asks here first.
 *
 * Work is what the task pushed, saved or took over with --from or as a fork, and the user did not
 * give it. That is its branches, and each commit that they no longer reach but that was a tip
 * replaced by a push, picked from or started at. A later save stands for the earlier saves, which
 * are work only if nothing else is left. When in doubt, as when a checkout cannot be read, a tip
 * counts as being nowhere else.
 */
#pragma once

#include "vmrun/state/project/refs.h"
#include "vmrun/state/store/task.h"
#include "vmrun/state/work/commit_set.h"

/* Where else a tip is, from the least safe to the safest. */
enum work_place {
	WORK_ONLY_HERE,
	WORK_SKIPPED,    /* it was picked from, but what the pick skipped is only here */
	WORK_OTHER_TASK, /* a task linked to this one by --from or a fork has it */
	WORK_PICKED,     /* each of its items was taken or dropped */
	WORK_FETCHED,    /* a branch, tag or remote branch of the user's repository reaches it */
};

struct work_tip {
	char *name; /* as `fetch` names it within the task */
	char oid[OID_HEX_LEN + 1];
	bool is_branch;
	enum work_place place;
};

struct work {
	const struct task *task;
	struct ref_list branches;      /* named without TASK/; those that hold no work too */
	struct ref_list internal_refs; /* its refs under refs/vmrun/TASK/ */
	struct work_tip *tips;
	size_t len;
	uint64_t commits; /* on its branches, stashes and nested repositories aside */
	bool changed;     /* it has, or ever had, a commit that it did not start with */
	bool picked;
	bool unreadable; /* so it may hold anything */
	bool is_behind;  /* its machine has other refs than we do; commits is then that machine's */
};

/* Reads the bare clone alone, so no tip is WORK_FETCHED yet. task must outlive *out. */
int work_read(const char *state_dir, const struct task *task, struct work *out, struct err *err);

/* On the machine that runs a task for a client: adds its work to the task's status. */
void work_describe(const struct work *work, struct msg *status);

/* Marks the tips that were fetched, with a few runs of git for each project. Reorders works. */
void work_find_fetched(struct work **works, size_t len);

/* Marks the tips that live on in tasks started from this task. Reads every task's record. */
int work_find_inherited(const char *state_dir, struct work *work, struct err *err);

/* Whether the task has the last copy of any work. */
bool work_is_last_copy(const struct work *work);

/* Appends a short description of each tip that is a last copy. */
void work_list_last_copies(const struct work *work, struct strv *out);

/* Whether any work was neither fetched nor picked from. */
bool work_is_unfetched(const struct work *work);

/* Adds each commit of the task's that any of its refs reaches, earlier saves included. */
int work_list_commits(const struct task *task, struct commit_set *out, struct err *err);

/* Records a pick of commit. complete says that none of its items was left for later. */
int work_mark_picked(const struct task *task, const char *commit, bool complete, struct err *err);

void work_free(struct work *work);
