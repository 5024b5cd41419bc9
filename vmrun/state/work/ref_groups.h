/*
 * The refs that a guest can change, as they travel from the machine that runs a task to the user's.
 * They travel in three groups, each as a push to one service of vmrun-inbox. Both machines list
 * them under the same names, so equal digests say that the user's machine has all the work.
 */
#pragma once

#include "vmrun/state/project/refs.h"
#include "vmrun/state/store/task.h"

/* In the order of travel: a tip that was replaced there arrives before the push that replaced it.
 */
enum ref_group {
	REF_GROUP_SAVES,
	REF_GROUP_REPLACED,
	REF_GROUP_BRANCHES,
	REF_GROUP_COUNT,
};

#define REF_GROUP_DIGEST_LEN 32

struct ref_groups {
	struct ref_list refs[REF_GROUP_COUNT]; /* sorted, under the full names that a push uses */
	/* The digest of each group, one after another. */
	char digest[REF_GROUP_COUNT * REF_GROUP_DIGEST_LEN + 1];
};

/* The service of vmrun-inbox that takes the group. */
const char *ref_group_service(enum ref_group group);

/* Whether a push of the group must delete this ref, which an inbox lists, if the group lacks it. */
bool ref_group_deletes(enum ref_group group, const char *ref);

/* Sorts a task's refs, each list named from the task's own folder of refs, into a zeroed *out. */
void ref_groups_make(const struct task *task, const struct ref_list *branches,
		     const struct ref_list *internal_refs, struct ref_groups *out);

/* Replaces *out with the task's refs as they are now. */
int ref_groups_read(const struct task *task, struct ref_groups *out, struct err *err);

/* Whether the group is as in digest, which may be any text. */
bool ref_groups_match(const struct ref_groups *groups, enum ref_group group, const char *digest);

void ref_groups_free(struct ref_groups *groups);
