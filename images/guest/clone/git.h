/* How the guest program runs git: as the guest's user, with the defaults of common/os/git.h. */
#pragma once

#include "common/os/git.h"
#include "images/guest/system/user.h"

/* *out borrows user and dir. */
void git_for_user(const struct user *user, const char *dir, struct git *out);

/* git_run() with git_for_user(). */
int git_run_as(const struct user *user, const char *dir, const char *const *args,
	       struct capture *io, struct err *err);

/* The same for a command with -z. Appends the fields of its output. */
int git_list_as(const struct user *user, const char *dir, const char *const *args, struct strv *out,
		struct err *err);

#define GIT_PIDS_MAX 1000

/* The pids of the first gits started. Each child adds its own, so this must be in shared memory. */
struct git_pids {
	size_t len;
	pid_t pids[GIT_PIDS_MAX];
};

/* From now on, every git that this process starts is added to git_pids. */
void git_record_pids(struct git_pids *git_pids);
