/* A walk over the tip's whole tree, changed or not, for its symlinks and its trigger files. */
#pragma once

#include "vmrun/review/triggers/scan.h"

#define SURVEY_ENTRIES_MAX 1000000
#define SURVEY_PATH_BYTES_MAX (256 << 20) /* of all the paths that are visited or resolved */
#define SURVEY_FOLDER_DEPTH_MAX 256
#define SURVEY_SITES_MAX 20000 /* trigger files, and again symlinks */

/* A path that a rule covers, and that can lead to other files. */
struct site {
	char *path;
	git_oid id;
	const struct rule *rule;
};

struct survey {
	struct scan *scan;
	struct site *sites;
	size_t len;
	size_t cap;

	struct strv links;
	struct strv targets;     /* one for each link */
	struct table link_index; /* by folded path */
	struct strset link_stems;

	struct strset dull; /* the ids of trees that held nothing of interest */
	size_t entries;
	size_t path_bytes;
	bool stopped;
};

/*
 * Adds what is in a tree: the tip's own with the path "", or a folder that the symlink at path
 * points to. Reaching a limit ends the search, and is noted in the scan.
 */
void survey_add_tree(struct survey *survey, const char *path, const git_oid *tree);

/* False if path, from any folder and with any ending, meets neither a change nor a symlink. */
bool survey_may_matter(const struct survey *survey, const char *path);

/* treepath_resolve() by the tip's symlinks. */
char *survey_resolve(struct survey *survey, const char *path, struct strv *hops);

void survey_free(struct survey *survey);
