/* A recipe: what to add to an image. Trusts no file. */
#pragma once

#include <stdint.h>

#include "common/base/buf.h"
#include "common/base/strv.h"
#include "common/yaml/doc.h"
#include "images/store/services.h"

#define RECIPE_NAME_MAX 64
#define RECIPE_LIST_MAX 1000
#define RECIPE_RUN_MAX 28
#define RECIPE_ITEM_BYTES_MAX 65536

struct recipe {
	char *name;
	char *dir;  /* the real path that its relative paths count from */
	char *from; /* an image's name or docker:// reference, a recipe's absolute path, or NULL */
	uint64_t disk_bytes; /* room for the build; 0 if not given */
	bool node;           /* asks for the Node that `npm` brings, even with no package */
	struct strv packages;
	struct strv npm;
	struct recipe_file *files;
	size_t file_count;
	struct strv run;
	struct strv env;    /* NAME=VALUE, for the steps and for every command in the image */
	struct strv allow;  /* rules as they were written, for the run steps */
	struct strv inputs; /* the files of the host's that it copies, by absolute path */
	struct services services;
};

/* Its name is the file's, less the extension, unless it gives one. */
int recipe_read(const char *path, struct recipe *out, struct err *err);

/* The same for a file that has been read. */
int recipe_parse_file(const char *path, const struct doc *doc, struct recipe *out, struct err *err);

/* A recipe within another document. Relative paths count from dir. */
int recipe_parse(const struct node *node, const char *name, const char *dir, struct recipe *out,
		 struct err *err);

/* Whether text can only be a recipe's path, as opposed to an image's name. */
bool recipe_is_path(const char *text);
int recipe_check_name(const char *name, struct err *err);
/* The file's name less its extension, changed as far as a name needs. The caller frees it. */
char *recipe_name_from_path(const char *path);

/* The path of the recipe that vmrun ships under this name, or NULL. The caller frees it. */
char *recipe_find_shipped(const char *name);
void recipe_list_shipped(struct strv *names);

void recipe_free(struct recipe *recipe);
