/* Runs the guest's git for our own ends: with no hooks, no monitor and no lazy fetching. */
#pragma once

#include "common/os/spawn.h"
#include "images/guest/system/user.h"

#define GIT_NO_LAZY_FETCH "GIT_NO_LAZY_FETCH=1"

/* Runs `git ARGS...` in repo, as spawn_check() does: a failure quotes git. capture may be NULL. */
int git_run(const struct user *user, const char *repo, const char *const *args,
	    struct capture *capture, struct err *err);

#define GIT_LEDGER_MAX 1000

/* The ids of the first gits that were started. Each writes its own, so this is shared memory. */
struct git_ledger {
	size_t len;
	pid_t pids[GIT_LEDGER_MAX];
};

/* From now on, every git that this process starts is entered in ledger. */
void git_keep_ledger(struct git_ledger *ledger);

/* The command of git_run(), for a caller that starts it in its own way. */
struct git_command {
	struct strv argv;
	struct strv env;
	struct spawn spawn;
};

/* env holds further variables. The command borrows user and dir. */
void git_command_init(struct git_command *command, const struct user *user, const char *dir,
		      const char *const *args, const char *const *env);
void git_command_free(struct git_command *command);
