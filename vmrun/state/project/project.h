/*
 * What vmrun keeps for one repository of the user's, in STATE/projects/ID:
 *
 *   project.json    the format version, and where the repository is
 *   lock            held by whoever changes refs, alternates or shallow files here
 *   import.lock     held by whoever adds to the base store, and taken before `lock`
 *   layer.lock      held while the project's layer is built, so that gc leaves the project
 *   mentioned-KIND  empty: a launch has told the user about this kind of environment
 *   base.git        the base store: the user's committed history, and nothing from any task
 *   bases/TASK      the part of base.git that TASK may read: see task_base.h
 *   objects/TASK    an object folder with the packs that TASK pushed
 *   clone.git       the bare clone: all refs. It borrows its objects from base.git and objects/
 */
#pragma once

#include "common/base/err.h"
#include "vmrun/state/checkout/checkout.h"

/* How much of a hash stands in the names that a project is stored under. */
#define PROJECT_DIGEST_LEN 16

#define PROJECT_RECORD "project.json"
#define PROJECT_FORMAT 1
#define PROJECT_LAYER_LOCK "layer.lock"
#define PROJECT_MENTIONED "mentioned-"

struct project {
	char *id;
	char *dir;
	char *base_store;
	char *bare_clone;
};

/* These work out the paths, and touch no file. */
void project_at(const char *state_dir, const char *id, struct project *out);
void project_for_checkout(const char *state_dir, const struct checkout *checkout,
			  struct project *out);

/* Whether project_for_checkout() gives this project. See location.h for moved repositories. */
bool project_is_named_after(const struct project *project, const struct checkout *checkout);

/* Makes whatever is missing. Safe to repeat, to interrupt, and to run twice at once. */
int project_create(const struct project *project, const struct checkout *checkout, struct err *err);

/* Returns a descriptor that holds the project's lock until the caller closes it. */
int project_lock(const struct project *project, struct err *err);

/* The object folder of a task. The caller frees it. */
char *project_task_objects(const struct project *project, const char *task);

/* True once a partial clone has fed the base store, which may therefore lack trees and blobs. */
bool project_is_partial(const struct project *project);

/* Marks the base store as partial, for good. Needs the project's lock. */
int project_make_partial(const struct project *project, struct err *err);

/*
 * Adds a task's object folder to the bare clone's alternates, or removes it. Needs the project's
 * lock.
 */
int project_set_alternate(const struct project *project, const char *task, bool listed,
			  struct err *err);

void project_free(struct project *project);
