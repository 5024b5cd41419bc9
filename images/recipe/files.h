/*
 * A recipe's `files`. Whoever wrote the recipe's folder may be hostile, so nothing outside it is
 * read, and no symlink is followed.
 */
#pragma once

#include <sys/types.h>

#include "images/recipe/recipe.h"

#define RECIPE_FILES_BYTES_MAX (64 << 20)
#define RECIPE_FILES_MEMBERS_MAX 10000
#define RECIPE_FILES_DEPTH_MAX 64

/* A regular file, a folder or a symlink. */
struct recipe_member {
	char *path;         /* in the image: absolute, with no "." or ".." */
	mode_t mode;        /* with its type */
	struct buf content; /* of a symlink, its target */
};

/* One item of the list. */
struct recipe_file {
	char *owner;  /* as chown takes it */
	char *source; /* the real path that it copies, or NULL */
	/* The item's own path first, then whatever is below it, in a fixed order. */
	struct recipe_member *members;
	size_t member_count;
};

/* Fills recipe->files, and adds to recipe->inputs. dir is absolute. */
int recipe_files_parse(const struct node *list, const char *dir, struct recipe *recipe,
		       struct err *err);
void recipe_member_free(struct recipe_member *member);
void recipe_files_free(struct recipe *recipe);
