/* The setting `setup`: commands that run once in a project's clone, for all of its tasks. */
#pragma once

#include "common/yaml/doc.h"

#define SETUP_ITEMS_MAX 64 /* in each list */

/* A zeroed struct is no setup. */
struct setup {
	struct strv run;    /* for /bin/sh */
	struct strv inputs; /* globs, from the top of the repository */
	struct strv allow;  /* normalised rules */
};

/* Replaces *setup, unless node is null. */
int setup_read(const struct node *node, struct setup *setup, struct err *err);

void setup_free(struct setup *setup);
