/*
 * Path patterns, indexed so that a path is tested against only the few that could match it. A
 * pattern is globs between slashes. It matches at any depth unless it starts with a slash. If it
 * ends with a slash, it matches a folder and all that is in it.
 */
#pragma once

#include <limits.h>

#include "common/base/strv.h"

struct rule;

/* A zeroed struct is empty. */
struct patterns {
	/*
	 * Indexed by the first byte of the first glob or, if that is a wildcard, by the glob's last
	 * byte.
	 */
	struct pattern *by_head[UCHAR_MAX + 1];
	struct pattern *by_tail[UCHAR_MAX + 1];
	struct pattern *others;
};

#define MATCHES_MAX 32

struct matches {
	const struct rule *rules[MATCHES_MAX];
	size_t len;
};

void patterns_add(struct patterns *patterns, const char *text, const struct rule *rule);

/* A glob that matches only text itself. The caller frees it. */
char *patterns_quote(const char *text);

/*
 * folded comes from treepath_fold(). A symlink or a submodule may stand for a folder, so with
 * may_be_folder a path also matches the patterns that go on below it.
 */
void patterns_match(const struct patterns *patterns, const char *folded, bool may_be_folder,
		    struct matches *out);

/* Whether word matches any glob in a NULL-terminated array. */
bool patterns_match_word(const char *word, const char *const *globs);

void patterns_free(struct patterns *patterns);
