/*
 * The two ways to run git: on the user's checkout, with the user's settings, and on a repository
 * of ours, with none. Neither runs a hook, fsmonitor, signer or pager, asks a question, follows a
 * replacement or graft, or uses any transport. `git init` makes SHA-1 objects and refs in files.
 */
#pragma once

#include "common/os/spawn.h"
#include "vmrun/state/checkout/checkout.h"

/* Where and how git runs. Only the functions below switch off hooks that settings define. */
struct git {
	struct strv argv; /* up to the subcommand */
	struct strv env;  /* changes, as struct spawn takes them */
	bool has_user_settings;
};

/* The user's git, left to find the repository around dir. */
void git_around(const char *dir, struct git *out);
void git_for_checkout(const struct checkout *checkout, struct git *out);
void git_for_store(const char *git_dir, struct git *out);
void git_free(struct git *git);

/* Runs the subcommand in args, and returns as spawn_capture() does. */
int git_try(const struct git *git, const char *const *args, struct capture *io, struct err *err);

/* The same, but any status other than 0 is an error in git's words. io may be NULL. */
int git_run(const struct git *git, const char *const *args, struct capture *io, struct err *err);

/* git_run() for more than fits in memory: reads all of the file in, and appends to the file out. */
int git_run_files(const struct git *git, const char *const *args, int in, int out, struct err *err);
