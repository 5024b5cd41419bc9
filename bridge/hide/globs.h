/*
 * Globs that say what to hide, written as in .gitignore. One with no slash, or only a last one,
 * matches a name at any depth; any other matches from the top. A last slash asks for a folder, and
 * "**" stands for any number of folders. Case is ignored, as some file systems ignore it. No glob
 * undoes another, so the list may come from anyone. No I/O.
 */
#pragma once

#include "bridge/hide/ignore.h"
#include "common/base/err.h"

#define HIDE_GLOBS_MAX 256
#define HIDE_GLOB_LEN_MAX 512

/* A list of globs is a list of ignore rules, with none negated. ignore_free() frees it. */
int hide_add(struct ignore_list *list, const char *text, struct err *err);
/* Adds each of a NULL-terminated array. */
int hide_add_all(struct ignore_list *list, const char *const *texts, struct err *err);

/* The first glob that matches the path with these components, not counting its parents; or NULL. */
const char *hide_match(const struct ignore_list *list, const char *const *names, size_t count,
		       bool is_dir);

/* Whether a glob that is anchored at the top could match something beneath this folder. */
bool hide_leads_through(const struct ignore_list *list, const char *const *names, size_t count);

/* Whether a glob matches a relative path or any of its parents. A folder's ends in a slash. */
bool hide_covers(const struct ignore_list *list, const char *path);
