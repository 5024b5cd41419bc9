/*
 * Looks through folders for what the task has put there: repositories, files in the home folder,
 * and files that are not work but that the user should hear of. It starts no program.
 */
#pragma once

#include <stdint.h>
#include <time.h>

#include "common/base/strv.h"

#define FOLDER_SEARCH_DOT_DEPTH_MAX 6    /* of folders within a dot folder */
#define FOLDER_SEARCH_MEASURED_MAX 10000 /* ignored and temporary files that are counted */

struct folder_search {
	const char *home;
	const char *clone; /* skipped, since it has a scan of its own */
	struct timespec start;

	struct strv repos;      /* the top of each working tree, and each bare repository */
	struct strv home_files; /* relative to home */
	struct strv failures;   /* why parts of the home folder could not be read */

	uint64_t ignored;   /* new files */
	uint64_t temporary; /* new files */
	uint64_t measured;  /* files of those two kinds that were met, new or not */
	char *largest;      /* of the ignored and temporary files */
	uint64_t largest_bytes;
	struct strv caches; /* the names of new cache folders, ignored or in the home folder */
};

void folder_search_home(struct folder_search *search);
void folder_search_temporary(struct folder_search *search, const char *dir);
/* path is a file or a folder that git ignores. */
void folder_search_ignored(struct folder_search *search, const char *path);
/* Looks only for repositories. */
void folder_search_repos(struct folder_search *search, const char *dir);

/* One line on the files that are not work, which the caller frees; NULL if there are none. */
char *folder_search_describe_skipped(const struct folder_search *search);

void folder_search_free(struct folder_search *search);
