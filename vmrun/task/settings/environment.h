/* The setting `environment`: which of a project's own files make its guest. */
#pragma once

#include <stdbool.h>

#include "common/base/err.h"

#define ENVIRONMENT_NONE "none"
#define ENVIRONMENT_NAMES "devcontainer|dockerfile|nix|direnv|" ENVIRONMENT_NONE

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
	const char *const *files;  /* a project has this kind if it has one of them */
	const char *const *inputs; /* globs for the files whose change builds it again */
};

extern const struct environment_kind environment_kinds[ENVIRONMENT_COUNT];

/* A zeroed struct means that no setting was given. */
struct environments {
	bool is_given; /* if only as "none" */
	bool has[ENVIRONMENT_COUNT];
};

/* Adds one value of the setting. "none" takes the earlier ones back. */
int environments_add(struct environments *chosen, const char *name, struct err *err);
