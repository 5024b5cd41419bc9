/* The state of seed_task(), and the steps of it that have their own files. */
#pragma once

#include "vmrun/state/checkout/git.h"
#include "vmrun/state/project/import.h"
#include "vmrun/state/project/libgit.h"
#include "vmrun/state/project/refs.h"
#include "vmrun/state/project/seed.h"

#define SUBMODULES_DEPTH_MAX 16
#define MENTION_TIMEOUT_MS 2000

/* For each repository. Main and local branches come first, and then the newest. */
#define OFFER_BRANCHES_MAX 1000
#define OFFER_TAGS_MAX 5000
#define OFFER_IGNORE_FILE_MAX (128 << 10)
#define OFFER_SUBMODULES_MAX 32
#define OFFER_BYTES_MAX (896 << 10) /* of all refs and rules, which must fit in a message */

struct seeding {
	struct seed *seed;
	struct checkout_shape shape;
	git_repository *repo;          /* the bare clone, once it borrows the task's objects */
	char *start;                   /* what the task starts with, if that is not the base */
	struct ref_list internal_refs; /* the refs to write, named from refs/vmrun/TASK/ */
	struct strv pointers;          /* LFS files whose content the checkout lacks */

	size_t offers;
	bool offers_nothing; /* for the project's layer, which tasks with other refs will share */
	size_t offered_bytes;
};

/* dirty.c: stores the uncommitted changes as a commit of the task's and sets start, if any. */
int dirty_commit(struct seeding *seeding, struct err *err);
/* Only tells the user that there are uncommitted changes. */
void dirty_mention(struct seeding *seeding);

/* inherit.c: takes over the given commits of seed->from, copies its latest work and sets start. */
int inherit_work(struct seeding *seeding, struct err *err);
/* Copies a commit of the task from, and sets start to it. Does nothing for NULL or the base. */
int inherit_start(struct seeding *seeding, const char *from, const char *commit, struct err *err);
/*
 * Copies what commit reaches from the objects of the task from. Returns 1, 0 if that task has no
 * such commit, or -1.
 */
int inherit_commit(const struct seeding *seeding, const char *from, const char *commit,
		   struct err *err);

/*
 * offer.c: adds the branches, tags and ignore rules of the repository at path, which is empty for
 * the top one, to the request.
 */
int offer_repository(struct seeding *seeding, const char *path, const struct import_source *source,
		     struct err *err);

/* submodules.c: copies the submodules of commit, and lists them in the request. */
int submodules_provide(struct seeding *seeding, const char *commit, struct err *err);
