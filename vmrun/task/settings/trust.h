/*
 * A project's settings file, which an agent may have written, and whether the user has approved it.
 * Each project has one approval, in STATE/trust/ID.json, with a digest of each file that it covers.
 * A new approval replaces the old, so going back to an earlier, laxer file needs approval too.
 */
#pragma once

#include "vmrun/state/store/places.h"
#include "vmrun/task/settings/referenced.h"

#define PROJECT_FILE_NAME ".vmrun.yaml"
#define PROJECT_FILE_MAX (256 << 10)

/* Read once, so that what is parsed is what was hashed. */
struct project_file {
	char *dir; /* the top of the checkout */
	char *path;
	struct doc doc;
	char sha256[DIGEST_HEX_LEN + 1];    /* in hexadecimal */
	struct referenced_files referenced; /* empty until the recipes and user-data are read */
};

/* Accepts only a regular file. err->code is ENOENT if it is missing. Always sets dir and path. */
int project_file_read(const char *repo, struct project_file *out, struct err *err);
void project_file_free(struct project_file *file);

enum trust {
	TRUST_NONE,
	TRUST_CHANGED, /* other content was approved */
	TRUST_CURRENT,
};

/* Compares the file, and those in file->referenced, with the approval, and sets each `approved`. */
int trust_check(const struct places *places, struct project_file *file, enum trust *out,
		struct err *err);
int trust_grant(const struct places *places, const struct project_file *file, struct err *err);

/* Returns 1 if the project of the checkout at repo had an approval, 0 if not, or -1. */
int trust_revoke(const struct places *places, const char *repo, struct err *err);
