/* The hunks in which two texts differ, as in `git diff`. Lines are bytes, in any encoding. */
#pragma once

#include <stddef.h>

#include "common/base/cursor.h"
#include "vmrun/review/draft/changes.h"

#define HUNK_CONTEXT_LINES 3

struct line {
	char origin;        /* ' ', '-' or '+' */
	struct cursor text; /* within the texts that were compared; with its '\n', if it has one */
};

struct hunk {
	size_t old_start; /* how many lines of each text come before it */
	size_t new_start;
	struct line *lines;
	size_t len;
	char *heading; /* the function that it is in, as after git's "@@"; may be NULL */
};

struct hunk_list {
	struct hunk *items;
	size_t len;
};

/* Takes the next line off text, with its '\n' if it has one. It is empty once text has run out. */
struct cursor line_take(struct cursor *text);

int hunks_between(struct cursor old, struct cursor new, struct hunk_list *out, struct err *err);
/* Like hunks_between(), but quicker for blobs. A file that is not text counts as empty. */
int hunks_between_files(const struct content *old, const struct content *new, struct hunk_list *out,
			struct err *err);
void hunk_list_free(struct hunk_list *list);
