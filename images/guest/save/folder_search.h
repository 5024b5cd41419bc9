/*
 * Looks through folders for what the task has put there: repositories, files in the home folder,
 * and files that are no work but that the user should hear of. It starts no program.
 */
#pragma once

#include <stdint.h>
#include <time.h>

#include "common/base/strv.h"

#define SEARCH_DOT_DEPTH_MAX 6    /* of folders within a dot folder */
#define SEARCH_MEASURED_MAX 10000 /* ignored and temporary files that are counted */

struct search {
	const char *home;
	const char *clone; /* which is passed over */
	struct timespec start;

	struct strv repos;      /* the top of each working tree, and each bare repository */
	struct strv home_files; /* relative to home */
	struct strv failures;   /* why parts of the home folder could not be read */

	uint64_t ignored;
	uint64_t temporary;
	uint64_t measured;
	char *largest; /* of the ignored and temporary files */
	uint64_t largest_bytes;
	struct strv caches; /* the names of those among the ignored and the home files */
};

void search_home(struct search *search);
void search_temporary(struct search *search, const char *dir);
/* path is a file or a folder that git ignores. */
void search_ignored(struct search *search, const char *path);
/* For repositories alone. */
void search_git_folder(struct search *search, const char *dir);

/* One line on the files that are no work, which the caller frees; NULL if there are none. */
char *search_describe_rest(const struct search *search);

void search_free(struct search *search);
