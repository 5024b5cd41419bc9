/* The `machines` setting: names for the places where `run --on` can put a task. */
#pragma once

#include "common/yaml/doc.h"

#define MACHINES_MAX 256 /* names, and ssh destinations under one name */

struct machine {
	char *name;
	struct strv ssh; /* destinations; a launch takes the one with most room */
};

struct machines {
	struct machine *items;
	size_t len;
};

int machines_read(const struct node *node, struct machines *machines, struct err *err);

/* NULL if the settings have no such name. */
const struct machine *machines_find(const struct machines *machines, const char *name);

void machines_free(struct machines *machines);
