/*
 * Saves the agent's work to the host, without disturbing it. The caller is already the clone's
 * user, ignores SIGPIPE, and holds a lock that keeps other saves out.
 */
#pragma once

#include "images/guest/clone/remote_helper.h"
#include "images/guest/save/work_list.h"
#include "images/guest/system/user.h"

#define SAVE_VAULT_SLACK (256 << 20) /* bytes of old saves that may stay on the guest's disk */

struct saver {
	const struct user *user;
	struct survey_scope scope;
	const char *vault_dir; /* on disk; made when needed */
	const char *run_dir;   /* in memory, so empty after a boot; it exists */
	dial_fn *dial;
	void (*flush)(void); /* optional: puts the clone on its disk */
};

struct save_result {
	struct oid latest; /* none if there is nothing at all */
	char *left_behind; /* as in struct survey */
};

void save_result_free(struct save_result *result);

/* Notes that the clone is new, and that its HEAD, which may be NULL, is the host's latest too. */
void save_assume(const struct saver *saver, const char *head);

/* Saves all that it can, and succeeds only if the host now has everything. */
int save_now(const struct saver *saver, struct save_result *out, struct err *err);

/* Whether a save would have something to push. In doubt the answer is yes. */
bool save_is_needed(const struct saver *saver);

/* Why the last save failed, which the caller frees; NULL if it did not. Needs no lock. */
char *save_last_error(const struct saver *saver);

/* After a save: frees the space that earlier ones take on the guest's disk, if that is much. */
void save_tidy(const struct saver *saver);
