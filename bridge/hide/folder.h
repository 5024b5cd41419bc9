/* A folder of the host, and the rules that it brings. Private to the judge. */
#pragma once

#include "bridge/hide/attributes.h"
#include "bridge/hide/decider.h"
#include "bridge/hide/tracked.h"

struct repository {
	const struct folder *top;
	struct ignore_list excludes;
	struct tracked tracked;
	unsigned local_marks; /* those of its paths' marks by which the user keeps an edit from git
			       */
	bool folds_case;

	struct filters filters;
	struct ignore_list global_filtered; /* see attributes_parse() */
	struct ignore_list info_filtered;
};

struct folder {
	struct folder *parent; /* NULL for the host's root */
	struct judge_entry entry;
	char *path;         /* on the host */
	const char **names; /* those of path, and room for one more */
	size_t depth;       /* their number */
	char *where;        /* its path beneath the judge's root; NULL above a share */

	const struct folder *share;    /* the top of the share that it is in */
	const struct folder *git_dir;  /* the git folder that it is in, or NULL */
	struct repository *repository; /* the working tree that it is in, or NULL */
	struct ignore_list ignores;
	struct ignore_list filtered;

	/* The guest sees a made-up git folder: see made_up.h. */
	bool makes_up_dot_git;        /* in place of this folder's .git file */
	const struct folder *made_up; /* the top of the made-up folder that this is in, or NULL */

	struct verdict within; /* holds for all in it that no exception is made for */
	bool is_top;           /* globs to hide count from here */
	bool unhidden;         /* git's ignore rules do not hold in it */
	bool lost;

	void *children;      /* a tsearch() tree */
	struct folder *next; /* in the judge's list of all */
};

/* Returns a folder that has its parent's rules and none of its own yet. */
struct folder *folder_new(struct folder *parent, const struct judge_entry *entry);

/* Adds the rules that the facts bring, and returns about how many bytes the folder now holds. */
size_t folder_learn(struct folder *folder, const struct facts *facts);

/* These three are about the entry that names[depth] has been set to. */

/* The rule by which git ignores it, or NULL. */
const char *folder_ignores(const struct folder *dir, bool is_dir);
/* The pattern by which git filters that file, or NULL. */
const char *folder_filters(const struct folder *dir);
/* Its path in the working tree, which the caller frees. */
char *folder_tracked_path(const struct folder *dir);

void folder_free(struct folder *folder);
