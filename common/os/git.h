/*
 * Builds and runs git commands. By default git runs no hook script, fsmonitor or pager, asks no
 * question, and uses no transport, and `git init` makes SHA-1 objects and refs in files.
 */
#pragma once

#include "common/os/spawn.h"

/* Git has no setting for this. Without it, a partial clone fetches any object that it lacks. */
#define GIT_NO_LAZY_FETCH "GIT_NO_LAZY_FETCH=1"

/* The keys that define a hook in git's settings. Such hooks ignore core.hooksPath. */
#define GIT_HOOK_KEYS "^hook\\..*event$"

/* Where and how git runs. After git_init(), each user adds its own options and variables. */
struct git {
	struct strv argv;   /* up to the subcommand */
	struct strv env;    /* changes, as struct spawn takes them; a later one wins */
	struct spawn spawn; /* all but its argv and env */
	/* Look up the GIT_HOOK_KEYS before a subcommand that may run hooks, and switch them off. */
	bool disables_config_hooks;
};

void git_init(struct git *out);
void git_free(struct git *git);

/* Adds `-c NAME=VALUE` for each string of a NULL-terminated array. */
void git_configure(struct git *git, const char *const *settings);

/* Runs the subcommand in args, and returns as spawn_capture() does. */
int git_try(const struct git *git, const char *const *args, struct capture *io, struct err *err);

/* The same, but any status other than 0 is an error in git's words. io may be NULL. */
int git_run(const struct git *git, const char *const *args, struct capture *io, struct err *err);

/* git_run() with input, which may be NULL. Appends the lines of output, unless lines is NULL. */
int git_run_lines(const struct git *git, const char *const *args, const struct buf *input,
		  struct strv *lines, struct err *err);

/* git_run() for more than fits in memory: reads all of the file in, and appends to the file out. */
int git_run_files(const struct git *git, const char *const *args, int in, int out, struct err *err);
