/* The patterns of one file in the format of .gitignore. No I/O. */
#pragma once

#include "common/base/cursor.h"
#include "common/base/strv.h"

struct ignore_rule {
	char *text; /* as written */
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

/* The last rule that matches the very path that these names make, or NULL. */
const struct ignore_rule *ignore_match(const struct ignore_list *list, const char *const *names,
				       size_t count, bool is_dir, bool folds_case);

void ignore_free(struct ignore_list *list);
