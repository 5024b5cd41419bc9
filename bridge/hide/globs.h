/*
 * Globs that say what to hide, written as in .gitignore. One with no slash, or only a last one,
 * matches a name at any depth; any other matches from the top. A last slash asks for a folder, and
 * "**" stands for any number of folders. Case is ignored, as some file systems ignore it. No glob
 * undoes another, so the list may come from anyone. No I/O.
 */
#pragma once

#include "common/base/err.h"
#include "common/base/strv.h"

#define HIDE_GLOBS_MAX 256
#define HIDE_GLOB_LEN_MAX 512

struct hide_glob {
	char *text;
	struct strv parts; /* from the top; the last is never WILD_FOLDERS */
	bool wants_dir;
};

/* A zeroed struct hides nothing. */
struct hide_list {
	struct hide_glob *items;
	size_t len;
};

int hide_add(struct hide_list *list, const char *text, struct err *err);
/* Adds each of a NULL-terminated array. */
int hide_add_all(struct hide_list *list, const char *const *texts, struct err *err);

/* The first glob that matches the very path that these names make, whatever its parents; or NULL.
 */
const char *hide_match(const struct hide_list *list, const char *const *names, size_t count,
		       bool is_dir);

/* Whether a glob that counts from the top could match something beneath this folder. */
bool hide_leads_through(const struct hide_list *list, const char *const *names, size_t count);

/* Whether a glob matches a relative path or any of its parents. A folder's ends in a slash. */
bool hide_covers(const struct hide_list *list, const char *path);

void hide_free(struct hide_list *list);
