/* A folder of the host, with the git rules that apply in it. Private to decider.c. */
#pragma once

#include "bridge/hide/attributes.h"
#include "bridge/hide/decider.h"
#include "bridge/hide/tracked.h"

struct repository {
	const struct folder *top;
	struct ignore_list excludes;
	struct tracked tracked;
	unsigned local_marks; /* which tracked_marks hide a file */
	bool folds_case;

	struct filters filters;
	struct ignore_list global_filtered; /* filtered paths: see attributes_parse() */
	struct ignore_list info_filtered;
};

struct folder {
	struct folder *parent; /* NULL for the host's root */
	struct decider_entry entry;
	char *path;         /* on the host */
	const char **names; /* the components of path, then the entry being decided */
	size_t depth;       /* how many components path has */
	char *path_in_root; /* relative to the decider's root; NULL above a share */

	const struct folder *share;    /* the top of the share that it is in */
	const struct folder *git_dir;  /* the git folder that it is in, or NULL */
	struct repository *repository; /* the working tree that it is in, or NULL */
	struct ignore_list ignores;
	struct ignore_list filtered;

	/* Where the guest sees a made-up git folder: see made_up_git.h. */
	bool makes_up_dot_git;        /* in place of this folder's .git file */
	const struct folder *made_up; /* the made-up git folder that it is in, or NULL */

	struct verdict inherited; /* the default for its entries */
	bool is_glob_root;        /* globs to hide are relative to it */
	bool unhidden;            /* by --unhide, so git's ignore rules do not apply in it */
	bool was_missing;

	void *children;      /* a tsearch() tree */
	struct folder *next; /* in the decider's list of all folders */
};

/* Returns a folder that has its parent's rules and none of its own yet. */
struct folder *folder_new(struct folder *parent, const struct decider_entry *entry);

/* Parses the rule files, and returns about how many bytes of memory the folder now uses. */
size_t folder_read_rules(struct folder *folder, const struct rule_files *files);

/* The next three are about one entry of dir, whose name the caller has put in names[depth]. */

/* The rule by which git ignores it, or NULL. */
const char *folder_ignores(const struct folder *dir, bool is_dir);
/* The pattern by which git filters that file, or NULL. */
const char *folder_filters(const struct folder *dir);
/* Its path in the working tree, which the caller frees. */
char *folder_tracked_path(const struct folder *dir);

void folder_free(struct folder *folder);
