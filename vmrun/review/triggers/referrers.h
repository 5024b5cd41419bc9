/*
 * Lists the tip's referrers, changed or not: the files that can point to other files. They are its
 * symlinks, and its trigger files, such as a hook that calls a script.
 */
#pragma once

#include "vmrun/review/triggers/scan.h"

#define REFERRERS_ENTRIES_MAX 1000000
#define REFERRERS_PATH_BYTES_MAX (256 << 20) /* of all the paths that are visited or resolved */
#define REFERRERS_DEPTH_MAX 256
#define REFERRERS_MAX 20000 /* for trigger files, and separately for symlinks */

/* On the search for the files that referrers name, summed over all referrers. */
#define CALLS_LOOKUPS_MAX 2000000
#define CALLS_BYTES_MAX (64 << 20)

/* A file that matches a rule, and can get other files flagged. */
struct trigger_file {
	char *path;
	git_oid id;
	const struct rule *rule;
};

struct referrers {
	struct scan *scan;
	struct trigger_file *files;
	size_t len;

	struct strv links;
	struct strv targets;        /* one for each link */
	struct multimap link_index; /* targets by folded path */
	struct strset link_stems;

	struct strset plain_trees; /* the ids of trees that hold no referrer */
	size_t entries;
	size_t path_bytes;
	size_t lookups;
	size_t bytes;
	bool stopped;
};

/*
 * Adds what is in a tree: the tip's own with the path "", or a folder that the symlink at path
 * points to. Reaching a limit ends the search, and is noted in the scan.
 */
void referrers_add_tree(struct referrers *referrers, const char *path, const git_oid *tree);

/*
 * A quick test: false if path, from any folder and with any ending, can reach no change and no
 * symlink.
 */
bool referrers_may_reach(const struct referrers *referrers, const char *path);

/* treepath_resolve(), following the tip's symlinks. */
char *referrers_resolve(struct referrers *referrers, const char *path, struct strv *followed);

/* False once a CALLS_ limit has been reached, which is then noted in the scan. */
bool referrers_within_limits(const struct referrers *referrers);

void referrers_free(struct referrers *referrers);
