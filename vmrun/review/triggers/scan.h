/*
 * A scan is one search of a draft for flags. This is what its checks share: the input, and the
 * flags so far.
 */
#pragma once

#include "vmrun/review/triggers/multimap.h"
#include "vmrun/review/triggers/rules.h"
#include "vmrun/review/triggers/triggers.h"

/* The flags of one change. */
struct change_flags {
	const struct rule *rule; /* the most automatic; NULL if there is none */
	const char *path;

	/*
	 * One reason for each check, so that a higher trigger cannot hide that a file would be
	 * overwritten.
	 */
	struct {
		const struct rule *rule;
		char *text;
	} reasons[CHECK_COUNT];
};

struct scan {
	git_repository *repo;
	const struct draft *draft;
	git_tree *tip;
	const struct checkout *checkout; /* may be NULL */
	const struct change_list *changes;
	struct rules rules; /* borrowed, and not to be changed once a scan has started */

	struct change_flags *flags; /* one for each change */
	struct multimap by_path;    /* changes by their folded paths, old and new */
	struct multimap by_folder;  /* changes by the folded folder of their new path */
	struct multimap by_stem; /* changes by the stems of their names and their folders' names */
	struct strv paths;       /* the names in by_path, sorted */
	char *incomplete;        /* the limit that cut the search short, or NULL */
};

/* Reads the tip and indexes the changes. */
int scan_start(struct scan *scan, struct err *err);
void scan_free(struct scan *scan);

/* The index of the first of the scan's paths that does not sort before start. */
size_t scan_first_from(const struct scan *scan, const char *start);

/* path is one of the change's own. reason may be NULL. */
void scan_flag(struct scan *scan, const struct change *change, const char *path,
	       const struct rule *rule, const char *reason);
/* Like scan_flag(), with the rule that names the check. */
void scan_flag_check(struct scan *scan, const struct change *change, enum check check,
		     const char *reason);

/* Notes that a limit cut the search short. Every change will then be flagged. */
void scan_give_up(struct scan *scan, int limit, const char *things);
