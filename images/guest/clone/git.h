/* How the guest program runs git: as the guest's user, with the defaults of common/os/git.h. */
#pragma once

#include "common/os/git.h"
#include "images/guest/system/user.h"

/* *out borrows user and dir. */
void git_for_user(const struct user *user, const char *dir, struct git *out);

/* git_run() with git_for_user(). */
int git_run_as(const struct user *user, const char *dir, const char *const *args,
	       struct capture *io, struct err *err);

#define GIT_LEDGER_MAX 1000

/* The ids of the first gits that were started. Each writes its own, so this is shared memory. */
struct git_ledger {
	size_t len;
	pid_t pids[GIT_LEDGER_MAX];
};

/* From now on, every git that this process starts is entered in ledger. */
void git_keep_ledger(struct git_ledger *ledger);
