/* A recipe as commands for a VM to run. Each makes one layer. */
#pragma once

#include "images/recipe/recipe.h"

/* The steps besides those of `run`: Node, packages, npm and files. */
#define STEPS_FIXED_MAX 4

struct step {
	char *title;        /* one short line, for progress and errors */
	struct strv argv;   /* run as root, in /, with the image's variables and the recipe's */
	struct buf input;   /* its standard input */
	struct strv allow;  /* what it may reach, as rules that are not yet normalised */
	bool is_common;     /* its layer is shared by recipes, so it runs without their variables */
	bool uses_services; /* those of the image below are started first */
	bool in_clone;      /* as the guest's user, in the clone: for a project's setup */
};

struct steps {
	struct step *items;
	size_t len;
};

/* The same recipe always gives the same bytes, so that they can name the layer. */
int steps_from_recipe(const struct recipe *recipe, struct steps *out, struct err *err);

void steps_free(struct steps *steps);
