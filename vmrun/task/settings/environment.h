/* The setting `environment`: which of a project's own files make its guest. */
#pragma once

#include <stdbool.h>

#include "common/base/err.h"

#define ENVIRONMENT_NONE "none"
#define ENVIRONMENT_NAMES "devcontainer|dockerfile|nix|direnv|" ENVIRONMENT_NONE

/* A project may have several dev containers. The value devcontainer:NAME chooses one. */
#define DEVCONTAINER_CHOICE "devcontainer:"
#define DEVCONTAINER_FILE(name) ".devcontainer/" name "/devcontainer.json"

/* In the order in which they are applied. */
enum environment {
	ENVIRONMENT_DEVCONTAINER,
	ENVIRONMENT_DOCKERFILE,
	ENVIRONMENT_NIX,
	ENVIRONMENT_DIRENV,
	ENVIRONMENT_COUNT,
};

/* Both lists end with NULL, and start from the top of the repository. */
struct environment_kind {
	const char *name;
	const char *const *files;  /* globs: a project has this kind if one of them matches */
	const char *const *inputs; /* globs for the files whose change builds it again */
};

extern const struct environment_kind environment_kinds[ENVIRONMENT_COUNT];

bool environment_is_named(const struct environment_kind *kind, const char *value);

/* Returns the first of the kind's files that the folder has, committed or not, or NULL. */
const char *environment_find_file(const struct environment_kind *kind, const char *top);

/* A zeroed struct means that no setting was given. */
struct environments {
	bool is_given; /* if only as "none" */
	bool has[ENVIRONMENT_COUNT];
};

/* Adds one value of the setting. "none" takes the earlier ones back. */
int environments_add(struct environments *chosen, const char *name, struct err *err);
