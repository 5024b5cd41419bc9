/* The guest's two accounts. Read straight from /etc, since a static program cannot use NSS. */
#pragma once

#include <sys/types.h>

#include "common/base/err.h"
#include "common/base/strv.h"

#define USER_GROUPS_MAX 256

struct user {
	const char *name;
	const char *home;
	uid_t uid;
	gid_t gid;
	char *shell;
	gid_t groups[USER_GROUPS_MAX];
	size_t group_count;
};

/* These cannot fail: a command must still run if /etc is damaged. */
struct user user_agent(void);
struct user user_root(void);

/* Fills in the shell and the groups of a user that has its other fields. */
void user_look_up(struct user *user, const char *etc_dir);

/* The id for a name or a number. It is -1, which chown() ignores, for NULL or an unknown name. */
uid_t user_find_uid(const char *name, const char *etc_dir);
gid_t user_find_gid(const char *name, const char *etc_dir);

/* Appends the variables that a login would set. */
void user_environment(const struct user *user, struct strv *env);

/* Gives up root, and the protection of oom.h, for good. */
int user_become(const struct user *user, struct err *err);

/* The same in a session of its own, as a struct spawn's prepare(). quiesce() relies on that. */
int user_enter_session(void *user, struct err *err);

void user_free(struct user *user);
