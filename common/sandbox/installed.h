/*
 * Finds out which files an installed program needs, so that a sandbox can hold those and no others.
 * Sandboxes for programs always hold /usr. A program from anywhere else may be a wrapper script, so
 * it is started once, outside any sandbox and with no guest's input, and examined through /proc.
 * The sandbox then runs the real program, with the wrapper's arguments.
 */
#pragma once

#include "common/base/err.h"
#include "common/base/strv.h"

/* What a program's wrapper may need of the user's environment. */
#define INSTALLED_USER_VARIABLES "PATH", "HOME", "LD_LIBRARY_PATH"

#define INSTALLED_TIMEOUT_MS 30000

struct installed {
	struct strv argv;  /* the real program, then any arguments that its wrapper adds */
	struct strv env;   /* the variables by which it finds its libraries */
	struct strv files; /* empty if the system's folders have it all */
};

/* How to make a program load all that it needs, say so, and then wait for more input. */
struct installed_greeting {
	const char *const *args;
	const char *input;
	const char *answer; /* a part of what it prints then, and not before */
};

/* path is absolute, and may be a symlink or a wrapper. */
int installed_examine(const char *path, const struct installed_greeting *greeting,
		      struct installed *out, struct err *err);

/* installed_examine() for the git in PATH. */
int installed_find_git(struct installed *out, struct err *err);

/*
 * Adds path if it is absolute and leads to a regular file. A folder would expose all that it holds.
 */
void installed_add_file(struct installed *installed, const char *path);

/* Adds the libraries of one of vmrun's own programs, which is to run in the same sandbox. */
int installed_add_helper(struct installed *installed, const char *path, struct err *err);

/* Runs the real program with these further arguments, and appends the lines that it prints. */
int installed_ask(const struct installed *installed, const char *const *args, struct strv *lines,
		  struct err *err);

void installed_free(struct installed *installed);
