/* The patterns of one file in the format of .gitignore. No I/O. */
#pragma once

#include "common/base/cursor.h"
#include "common/base/strv.h"

struct ignore_rule {
	char *text; /* as written, without any "!" */
	struct strv parts;
	bool negated;
	bool wants_dir;
};

/* A zeroed struct matches nothing. */
struct ignore_list {
	struct ignore_rule *rules;
	size_t len;
	size_t bytes; /* about how much memory it holds */
};

/* Adds a file's patterns, which win over those already there. */
void ignore_parse(struct ignore_list *list, struct cursor text);

/* Adds one pattern, which has no "!" in front. */
void ignore_add(struct ignore_list *list, const char *text, bool negated);

/* Adds a rule that is already parsed, and takes over its memory. */
void ignore_push(struct ignore_list *list, struct ignore_rule rule);

/* Takes a line, without its line end, for the caller to free. NULL at the end of the text. */
char *ignore_next_line(struct cursor *text);

/* The last rule that matches the path with these components, not counting its parents; or NULL. */
const struct ignore_rule *ignore_match(const struct ignore_list *list, const char *const *names,
				       size_t count, bool is_dir, bool folds_case);

void ignore_free(struct ignore_list *list);
