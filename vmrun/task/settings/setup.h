/* The setting `setup`: commands that run once in a project's clone, for all of its tasks. */
#pragma once

#include "common/yaml/doc.h"

#define SETUP_ITEMS_MAX 64 /* in each list */

/* A zeroed struct is no setup. */
struct setup {
	struct strv run;    /* for /bin/sh */
	struct strv inputs; /* globs, from the top of the repository */
	struct strv allow;  /* normalised rules */

	/* What the project's environment has added, at the start of `run` and the end of `inputs`.
	 */
	struct strv environments; /* a title for each command */
	size_t environment_inputs;
};

static inline bool setup_is_empty(const struct setup *setup)
{
	return setup->run.len + setup->inputs.len + setup->allow.len == 0;
}

/* Replaces *setup, unless node is null. */
int setup_read(const struct node *node, struct setup *setup, struct err *err);

/* With no environment, nothing else would use the inputs and hosts that node gave. */
int setup_need_command(const struct node *node, const struct setup *setup, struct err *err);

/* Adds a command that builds an environment, after any earlier such, and before setup's own. */
void setup_add_environment(struct setup *setup, const char *title, const char *command,
			   const struct strv *inputs);

void setup_free(struct setup *setup);
