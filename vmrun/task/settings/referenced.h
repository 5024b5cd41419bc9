/*
 * The files that a setting names: recipes with their inputs, and user-data. Each is read once and
 * kept, so that what a launch uses is what was checked against the user's approval.
 */
#pragma once

#include "cloud-init/config/userdata.h"
#include "images/recipe/recipe_chain.h"

enum referenced_role {
	REFERENCED_RECIPE,
	REFERENCED_INPUTS, /* all the `files` of the recipe at path */
	REFERENCED_USER_DATA,
};

struct referenced_file {
	enum referenced_role role;
	char *path;
	char *sha256;       /* of what was read, in hexadecimal */
	struct strv inputs; /* REFERENCED_INPUTS: the files of the host's among them */
	struct doc parsed;  /* with no root unless vmrun parsed the file as YAML */
	char *unparsed;     /* otherwise the text of user-data, or NULL if it is binary */
	bool approved;      /* set by trust_check() */
};

struct referenced_files {
	struct referenced_file *items;
	size_t len;
};

/*
 * Both of these add what they read to covered, and then take only regular files. For files that
 * need no approval, it is NULL. spec is an image's name, or a recipe's path.
 */
int referenced_read_image(const char *spec, struct recipe_chain *out,
			  struct referenced_files *covered, struct err *err);
int referenced_read_user_data(const char *path, struct userdata *out,
			      struct referenced_files *covered, struct err *err);

/* As recipe_parse(), but a bad rule is refused now, not once the layers below have been built. */
int referenced_parse_recipe(const struct node *node, const char *name, const char *dir,
			    struct recipe *out, struct err *err);

/* SHA-256, in hexadecimal. The caller frees it. */
char *referenced_digest(const struct buf *bytes);

void referenced_files_free(struct referenced_files *files);
