/* What the choice of a layer asks of git. Where git cannot answer, a layer does not fit. */
#pragma once

#include <stdint.h>

#include "vmrun/state/checkout/git.h"

/* The user's git, with no index: reading a split index would renew the date of a file of theirs. */
void history_open(const struct checkout *checkout, struct git *out);

/*
 * The nearest commit that base and a local branch both reach, or NULL. A task's commits are the
 * user's only once they are on such a branch. The caller frees it.
 */
char *history_own_commit(const struct git *git, const char *base);

/* The best common ancestor, which the caller frees, or NULL. */
char *history_fork_point(const struct git *git, const char *a, const char *b);

bool history_reaches(const struct git *git, const char *commit, const char *ancestor);

/*
 * Whether a task at commit gets each of the submodules, at the given commit or a later one. Each is
 * "COMMIT PATH", and comes after its parents.
 */
bool history_reaches_modules(const struct checkout *checkout, const char *commit,
			     const struct strv *modules);

/* A submodule counts as one file. */
uint64_t history_count_files(const struct git *git, const char *commit);

/* How many files a checkout of from needs written to become one of to. UINT64_MAX for all. */
uint64_t history_drift(const struct git *git, const char *from, const char *to);

/*
 * Appends the files that match one of the globs and differ between two commits. format is --raw or
 * --name-only.
 */
int history_diff_inputs(const struct git *git, const char *format, const char *from, const char *to,
			const char *const *globs, struct strv *out, struct err *err);
