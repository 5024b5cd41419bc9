/* What the parts of one scan share: its input, and what they have found so far. */
#pragma once

#include "vmrun/review/triggers/multimap.h"
#include "vmrun/review/triggers/rules.h"
#include "vmrun/review/triggers/triggers.h"

/* What is held against one change. */
struct verdict {
	const struct rule *rule; /* the most automatic; NULL if there is none */
	const char *path;

	/* Each check has its say, so that no trigger hides that a file would be overwritten. */
	struct {
		const struct rule *rule;
		char *text;
	} reasons[CHECK_COUNT];
};

struct scan {
	git_repository *repo;
	git_odb *objects;
	const struct draft *draft;
	git_tree *tip;
	const struct checkout *checkout; /* may be NULL */
	const struct change_list *changes;
	struct rules rules; /* borrowed, and not to be changed once a scan has started */

	struct verdict *verdicts; /* one for each change */
	struct table by_path;     /* changes by their folded paths, old and new */
	struct table by_folder;   /* changes by the folded folder of their new path */
	struct table by_stem;     /* changes by the stems of their names and their folders' names */
	struct strv paths;        /* the names in by_path, sorted */
	char *incomplete;         /* the limit that cut the search short, or NULL */
};

/* Reads the tip and indexes the changes. */
int scan_start(struct scan *scan, struct err *err);
void scan_free(struct scan *scan);

/* The index of the first of the scan's paths that does not sort before start. */
size_t scan_first_from(const struct scan *scan, const char *start);

/* path is one of the change's own. reason may be NULL. */
void scan_flag(struct scan *scan, const struct change *change, const char *path,
	       const struct rule *rule, const char *reason);
/* The same, under the rule that names a check. */
void scan_flag_check(struct scan *scan, const struct change *change, enum check check,
		     const char *reason);

/* Notes that more than limit things kept part of the tree from being looked at. */
void scan_give_up(struct scan *scan, int limit, const char *things);
