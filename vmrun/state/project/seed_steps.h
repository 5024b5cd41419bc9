/* What the steps of seed.c share, and those that have files of their own. */
#pragma once

#include "vmrun/state/checkout/git.h"
#include "vmrun/state/project/libgit.h"
#include "vmrun/state/project/refs.h"
#include "vmrun/state/project/seed.h"

#define SUBMODULES_MAX 1024
#define SUBMODULES_DEPTH_MAX 16
#define MENTION_TIMEOUT_MS 2000

struct seeding {
	struct seed *seed;
	struct checkout_shape shape;
	git_repository *repo;  /* the bare clone, once it borrows the task's objects */
	char *start;           /* what the task starts with, if that is not the base */
	struct ref_list marks; /* the refs to write, named from refs/vmrun/TASK/ */
	struct strv pointers;  /* LFS files whose content the checkout lacks */
};

/* dirty.c: stores the uncommitted changes as a commit of the task's and sets start, if any. */
int dirty_commit(struct seeding *seeding, struct err *err);
/* Only notes that there are such changes. */
void dirty_mention(struct seeding *seeding);

/* inherit.c: takes over the marks of seed->from, copies its latest work and sets start. */
int inherit_work(struct seeding *seeding, struct err *err);
/* Copies what commit reaches of that task's objects. Returns 0 if it has no such commit, else 1. */
int inherit_commit(const struct seeding *seeding, const char *commit, struct err *err);

/* modules.c: provides the submodules of commit, and lists them in the request. */
int modules_provide(struct seeding *seeding, const char *commit, struct err *err);
