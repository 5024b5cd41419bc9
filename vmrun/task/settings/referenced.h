/*
 * The files that settings refer to: recipes, the files that recipes copy, and user-data. Each is
 * read once and kept, so that a launch uses the very bytes that were checked against the approval.
 */
#pragma once

#include "cloud-init/config/userdata.h"
#include "common/digest/digest.h"
#include "images/recipe/recipe_chain.h"

enum referenced_role {
	REFERENCED_RECIPE,
	REFERENCED_INPUTS, /* everything that the recipe at path copies in */
	REFERENCED_USER_DATA,
};

struct referenced_file {
	enum referenced_role role;
	char *path;
	char sha256[DIGEST_HEX_LEN + 1]; /* of what was read, in hexadecimal */
	struct strv inputs;              /* the host paths that are copied */
	struct doc parsed;               /* with no root unless vmrun parsed the file as YAML */
	char *unparsed; /* otherwise the text of user-data, or NULL if it is binary */
	bool approved;  /* set by trust_check() */
};

struct referenced_files {
	struct referenced_file *items;
	size_t len;
};

/*
 * If the files need approval, these two add each to covered, and accept only regular files.
 * Otherwise covered is NULL. spec is an image's name, or a recipe's path.
 */
int referenced_read_image(const char *spec, struct recipe_chain *out,
			  struct referenced_files *covered, struct err *err);
int referenced_read_user_data(const char *path, struct userdata *out,
			      struct referenced_files *covered, struct err *err);

/* Like recipe_parse(), but refuses a bad `allow` rule now, before any layer is built. */
int referenced_parse_recipe(const struct node *node, const char *name, const char *dir,
			    struct recipe *out, struct err *err);

void referenced_files_free(struct referenced_files *files);
