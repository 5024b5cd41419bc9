/*
 * Finds the changed files that a text names. It may be shell, YAML, JSON or make, so it is cut into
 * words rather than parsed, and every likely meaning of a word is tried.
 */
#pragma once

#include "vmrun/review/triggers/referrers.h"

struct caller {
	const char *name;   /* as in "called by NAME" */
	const char *folder; /* within the tree */
	const struct rule *rule;
	struct cursor text;
};

void called_files_flag(struct referrers *referrers, const struct caller *caller);

/*
 * Flags the changed files that a manifest or a tool's settings point to, as a file or a module.
 * document is the caller's text, parsed. It is NULL for plain text, or if that failed.
 */
void loaded_files_flag(struct referrers *referrers, const struct caller *caller, json_t *document);
